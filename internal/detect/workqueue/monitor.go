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
	// An analysis gets this share of a core, within the two bounds on the pause between them.
	analysisShare      = 0.005
	minPause, maxPause = 5 * time.Second, 20 * time.Second
	// countAfter delays the counting of an add, which is final, until the fit has seen a few more events.
	countAfter = 20 * time.Second
)

// Options describe a Monitor.
type Options struct {
	// Tapped says that the events and requests come from the tap. Otherwise any write may have been sent to the controller.
	Tapped bool
	// MetricsURL may be nil.
	MetricsURL  *url.URL
	ScrapeEvery time.Duration
	// Shed is called for each event that there was no room for.
	Shed func()
	// Measured is called for each repetition, at every analysis.
	Measured func(r *model.Repetition, now time.Time)
	// Added is told of each add once. It may be nil.
	Added func(model.QueueAdds)
}

// Monitor keeps a Log up to date, and analyses it now and then.
type Monitor struct {
	*Log
	opts    Options
	scraper *scraper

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
		m.scraper = newScraper(opts.MetricsURL, opts.ScrapeEvery, m.Log)
	}
	return m
}

// Run returns nil when ctx ends.
func (m *Monitor) Run(ctx context.Context) error {
	var scraping sync.WaitGroup
	defer scraping.Wait()
	if m.scraper != nil {
		scraping.Go(func() { m.scraper.run(ctx) })
	}
	pause := minPause
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
			start := time.Now()
			m.Refresh()
			pause = pauseAfter(time.Since(start))
		}
	}
}

// pauseAfter spaces out the analyses of a full and busy window, which changes little in a few seconds.
func pauseAfter(took time.Duration) time.Duration {
	return min(max(time.Duration(float64(took)/analysisShare), minPause), maxPause)
}

// Wakes returns figures that are at most a few seconds old.
func (m *Monitor) Wakes() model.Wakes {
	latest := m.latest.Load()
	if latest != nil && time.Since(latest.at) <= minPause {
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
	if m.opts.Added != nil {
		until := now.Add(-countAfter)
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
	if status := m.Status(); time.Since(status.Time) >= window {
		return fmt.Sprintf("Queue adds were not measured, as --workqueue.metrics-url could not be read: %v.", status.Err)
	}
	return ""
}

// Status says whether the controller is busy or failing. The monitor must have a MetricsURL.
func (m *Monitor) Status() Status { return m.scraper.latestStatus() }

// Write records a stored write as an event. With Created and Deleted, it makes a Monitor a pipeline.Listener.
// That is for use without the tap, where any write may have been sent to the controller.
func (m *Monitor) Write(w *model.Write) {
	if w.Cause != model.Identical {
		m.Delivered(model.Delivery{Time: w.Time, Type: model.DeliveredUpdate, Object: w.Object, Writer: w.Controller, Effect: w.Effect()})
	}
}

// Created records a creation, whose writer is unknown.
func (m *Monitor) Created(c model.Creation) { m.addAnonymous(model.DeliveredCreation, c.Object) }

// Deleted records a deletion, whose writer is unknown.
func (m *Monitor) Deleted(o model.Object) { m.addAnonymous(model.DeliveredDeletion, o) }

func (m *Monitor) addAnonymous(delivery model.DeliveryType, o model.Object) {
	m.Delivered(model.Delivery{Time: time.Now(), Type: delivery, Object: o, Writer: model.Unknown, Effect: model.Effect{Class: model.Real, Cause: model.Changed}})
}
