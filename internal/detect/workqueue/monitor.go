package workqueue

import (
	"context"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"churn-exporter/internal/model"
)

const (
	analyzeEvery = 5 * time.Second
	// countAfter gives the fit a few more events to learn from before an add is counted for good.
	countAfter = 20 * time.Second
)

// Options describe a Monitor.
type Options struct {
	// Tapped says that the events and requests come from the tap. Otherwise any write may have been sent to the controller.
	Tapped bool
	// MetricsURL may be nil.
	MetricsURL  *url.URL
	ScrapeEvery time.Duration
	// Shed is told of each event that there was no room for, Measured of each repetition at every analysis, and Added, which may be nil, of each add once.
	Shed     func()
	Measured func(r *model.Repetition, now time.Time)
	Added    func(model.QueueAdds)
}

// Monitor keeps a Log up to date, and analyses it now and then.
type Monitor struct {
	*Log
	opts    Options
	scraper *Scraper

	// analyzing lets one analysis run at a time. Readers take latest, and do not wait for it.
	analyzing sync.Mutex
	countedTo time.Time
	latest    atomic.Pointer[analyzed]
}

type analyzed struct {
	model.Wakes
	at time.Time
}

// NewMonitor returns a monitor whose figures begin now.
func NewMonitor(opts Options) *Monitor {
	m := &Monitor{Log: New(time.Now(), opts.Tapped, opts.Shed), opts: opts}
	if opts.MetricsURL != nil {
		m.scraper = NewScraper(opts.MetricsURL, opts.ScrapeEvery, m.Log)
	}
	return m
}

// Run returns nil when ctx ends.
func (m *Monitor) Run(ctx context.Context) error {
	var scraping sync.WaitGroup
	defer scraping.Wait()
	if m.scraper != nil {
		scraping.Go(func() { m.scraper.Run(ctx) })
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(analyzeEvery):
			m.Refresh()
		}
	}
}

// Wakes returns figures that are at most a few seconds old.
func (m *Monitor) Wakes() model.Wakes {
	if latest := m.latest.Load(); latest != nil && time.Since(latest.at) <= analyzeEvery {
		return latest.Wakes
	}
	return m.Refresh()
}

// Refresh analyses the log now.
func (m *Monitor) Refresh() model.Wakes {
	m.analyzing.Lock()
	defer m.analyzing.Unlock()
	now := time.Now()
	a := m.Analyze(now)
	for i := range a.Repetitions {
		m.opts.Measured(&a.Repetitions[i], now)
	}
	if until := now.Add(-countAfter); m.opts.Added != nil {
		for _, adds := range a.AddsBetween(m.countedTo, until) {
			m.opts.Added(adds)
		}
		m.countedTo = until
	}
	a.QueuesUnseen = m.queuesUnseen()
	m.latest.Store(&analyzed{a.Wakes, now})
	return a.Wakes
}

func (m *Monitor) queuesUnseen() string {
	if m.scraper == nil {
		return "Queue adds were not measured, so a wake that leads to no request went unseen. Pass --workqueue.metrics-url."
	}
	if err := m.scraper.Err(); err != nil {
		return fmt.Sprintf("Queue adds were not measured, as --workqueue.metrics-url could not be read: %v.", err)
	}
	return ""
}

// Write makes, with Created and Deleted, a Monitor a pipeline.Listener, for use without the tap: any write may then have been sent to the controller.
func (m *Monitor) Write(w *model.Write) {
	if w.Cause != model.Identical {
		m.Delivered(model.Delivery{Time: w.Time, Type: model.DeliveredUpdate, Object: w.Object, Writer: w.Controller, Effect: w.Effect()})
	}
}

// Created does not know the writer.
func (m *Monitor) Created(o model.Object) { m.saw(model.DeliveredCreation, o) }

// Deleted does not know the writer.
func (m *Monitor) Deleted(o model.Object) { m.saw(model.DeliveredDeletion, o) }

func (m *Monitor) saw(delivery model.DeliveryType, o model.Object) {
	m.Delivered(model.Delivery{Time: time.Now(), Type: delivery, Object: o, Writer: model.Unknown, Effect: model.Effect{Class: model.Real, Cause: model.Changed}})
}
