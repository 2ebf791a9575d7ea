package workqueue

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	prommodel "github.com/prometheus/common/model"

	"churn-exporter/internal/model"
)

const (
	maxQueues      = 64
	maxQueueName   = 128
	maxScrapeBytes = 64 << 20
	scrapeTimeout  = 5 * time.Second

	addsMetric      = "workqueue_adds_total"
	depthMetric     = "workqueue_depth"
	delayedMetric   = "workqueue_retries_total"
	reconcileMetric = "controller_runtime_reconcile_total"
)

// counts are one queue's counters, or their growth. Depth is a level in either case.
type counts struct{ adds, timers, retries, depth float64 }

// interval is the time between two scrapes that both worked. It holds the queues that were not idle.
type interval struct {
	start, end time.Time
	queues     map[string]counts
}

// Scraper reads a controller's workqueue metrics into a Log.
type Scraper struct {
	url   *url.URL
	every time.Duration
	log   *Log

	mu       sync.Mutex
	workedAt time.Time
	err      error
}

// ParseURL checks the address of a controller's metrics, and returns nil for none. Its errors leave the address out, which may hold a password.
func ParseURL(address string) (*url.URL, error) {
	if address == "" {
		return nil, nil
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("--workqueue.metrics-url must be a URL, such as http://127.0.0.1:8080/metrics")
	}
	if parsed.Path == "" {
		parsed.Path = "/metrics"
	}
	return parsed, nil
}

// NewScraper returns a scraper whose mean pause is every.
func NewScraper(address *url.URL, every time.Duration, log *Log) *Scraper {
	return &Scraper{url: address, every: every, log: log, err: errors.New("it has not been read yet")}
}

// Err says why no scrape within the window has worked, or is nil.
func (s *Scraper) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.workedAt) < window {
		return nil
	}
	return s.err
}

// Run scrapes until ctx ends. A controller that is down is a gap, and no error.
func (s *Scraper) Run(ctx context.Context) {
	var last map[string]counts
	var lastAt time.Time
	for {
		queues, at, err := s.scrape(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil && last != nil {
			s.log.scraped(lastAt, at, last, queues)
		}
		last, lastAt = queues, at
		if err == nil && len(queues) == 0 {
			// A controller has no queue until it leads.
			err = errors.New("it has no " + addsMetric)
		}
		s.mu.Lock()
		if s.err = err; err == nil {
			s.workedAt = at
		}
		s.mu.Unlock()
		select {
		case <-ctx.Done():
			return
		// Uneven pauses cannot fall in step with a writer, and the short ones tell a steady stream of events from a timer.
		case <-time.After(s.every/5 + rand.N(s.every*8/5)):
		}
	}
}

func (l *Log) scraped(start, end time.Time, before, after map[string]counts) {
	in := interval{start: start, end: end, queues: map[string]counts{}}
	for name, is := range after {
		was := before[name]
		grown := counts{is.adds - was.adds, max(0, is.timers-was.timers), max(0, is.retries-was.retries), is.depth}
		if grown.adds < 0 {
			// The controller has restarted.
			return
		}
		if !l.tapped && was.adds == 0 && is.adds > 0 {
			// Without the tap, a queue's first adds are the only sign of a start.
			l.Delivered(model.Delivery{Time: start, Type: model.DeliveredList})
		}
		// An idle queue is noted now and then, so that it is listed.
		if grown != (counts{}) || end.Unix()/5 != start.Unix()/5 {
			in.queues[name] = grown
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.intervals = append(l.intervals, in); end.Sub(l.intervals[0].start) > 2*window {
		l.forget(end.Add(-window))
	}
}

func (s *Scraper) scrape(ctx context.Context) (map[string]counts, time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url.String(), nil)
	if err != nil {
		return nil, time.Time{}, err
	}
	request.Header.Set("Accept", "text/plain")
	// Compressing would cost the controller more than all the rest.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		// Unwrapped, it does not quote the URL.
		return nil, time.Time{}, errors.Unwrap(err)
	}
	defer response.Body.Close()
	at := time.Now()
	if response.StatusCode != http.StatusOK {
		return nil, at, fmt.Errorf("it answers %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	queues, err := readCounts(io.LimitReader(response.Body, maxScrapeBytes))
	return queues, at, err
}

func readCounts(exposition io.Reader) (map[string]counts, error) {
	// Histograms are most of the text, and are not worth parsing several times a second.
	var wanted bytes.Buffer
	lines := bufio.NewScanner(exposition)
	for lines.Buffer(nil, 1<<20); lines.Scan(); {
		name, _, _ := bytes.Cut(lines.Bytes(), []byte("{"))
		if slices.Contains([]string{addsMetric, depthMetric, delayedMetric, reconcileMetric}, string(name)) {
			wanted.Write(lines.Bytes())
			wanted.WriteByte('\n')
		}
	}
	parser := expfmt.NewTextParser(prommodel.UTF8Validation)
	families, err := parser.TextToMetricFamilies(&wanted)
	if err := errors.Join(lines.Err(), err); err != nil {
		return nil, err
	}
	queues := map[string]counts{}
	each := func(family, label string, add func(c *counts, m *dto.Metric, value float64)) {
		for _, m := range families[family].GetMetric() {
			name, value := labelOf(m, label), m.GetUntyped().GetValue()
			if c, known := queues[name]; (known || family == addsMetric && len(queues) < maxQueues) && value >= 0 && !math.IsInf(value, 0) {
				add(&c, m, value)
				queues[name] = c
			}
		}
	}
	each(addsMetric, "name", func(c *counts, _ *dto.Metric, value float64) { c.adds += value })
	each(depthMetric, "name", func(c *counts, _ *dto.Metric, value float64) { c.depth += value })
	if families[reconcileMetric] == nil {
		// client-go counts every delayed add as a retry, a timer's too. Only controller-runtime tells them apart.
		each(delayedMetric, "name", func(c *counts, _ *dto.Metric, value float64) { c.retries += value })
	}
	each(reconcileMetric, "controller", func(c *counts, m *dto.Metric, value float64) {
		switch labelOf(m, "result") {
		case "requeue_after":
			c.timers += value
		case "error", "requeue":
			c.retries += value
		}
	})
	return queues, nil
}

func labelOf(m *dto.Metric, name string) string {
	for _, label := range m.GetLabel() {
		if value := label.GetValue(); label.GetName() == name {
			return strings.ToValidUTF8(value[:min(len(value), maxQueueName)], "")
		}
	}
	return ""
}
