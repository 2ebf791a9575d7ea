package workqueue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"churn-exporter/internal/model"
)

const (
	maxScrapeBytes = 64 << 20
	scrapeTimeout  = 5 * time.Second
)

// interval is the time between two successful scrapes. It holds the queues that were not idle.
type interval struct {
	start, end time.Time
	queues     map[string]counts
}

// Status is what the latest successful scrape says of a controller's work.
type Status struct {
	// Time is zero until a scrape has succeeded.
	Time time.Time
	// Busy names the queues that have items waiting or being processed, in order.
	Busy []string
	// Failing names the queues whose every reconcile has returned an error since the process started, in order.
	Failing []string
	// Err says why the latest scrape failed, or is nil.
	Err error
}

// scraper reads a controller's workqueue metrics into a Log.
type scraper struct {
	url       *url.URL
	meanPause time.Duration
	log       *Log

	mu     sync.Mutex
	status Status
}

// ParseURL checks the address of a controller's metrics, and returns nil for an empty one.
// Its errors leave the address out, since that may hold a password.
func ParseURL(address string) (*url.URL, error) {
	if address == "" {
		return nil, nil
	}
	parsed, err := url.Parse(address)
	isWebURL := err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
	if !isWebURL {
		return nil, errors.New("--workqueue.metrics-url must be a URL, such as http://127.0.0.1:8080/metrics")
	}
	if parsed.Path == "" {
		parsed.Path = "/metrics"
	}
	return parsed, nil
}

func newScraper(address *url.URL, meanPause time.Duration, log *Log) *scraper {
	return &scraper{url: address, meanPause: meanPause, log: log, status: Status{Err: errors.New("it has not been read yet")}}
}

func (s *scraper) latestStatus() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

// run scrapes until ctx ends. A controller that is down leaves a gap between the intervals.
func (s *scraper) run(ctx context.Context) {
	var previous map[string]queueMetrics
	var previousTime time.Time
	for {
		queues, at, err := s.scrape(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil && previous != nil {
			s.log.addInterval(previousTime, at, previous, queues)
		}
		previous = queues
		previousTime = at
		s.setStatus(queues, at, err)

		// Uneven pauses cannot fall in step with a writer, and the short ones tell a steady stream of events from a timer.
		pause := s.meanPause/5 + rand.N(s.meanPause*8/5)
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (s *scraper) setStatus(queues map[string]queueMetrics, at time.Time, err error) {
	if err == nil && len(queues) == 0 {
		// A controller has no queue until it is the leader.
		err = errors.New("it has no " + addsMetric)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.status.Err = err
		return
	}
	s.status = statusOf(queues, at)
}

func statusOf(queues map[string]queueMetrics, at time.Time) Status {
	status := Status{Time: at}
	for name, q := range queues {
		if q.depth > 0 || q.isWorking {
			status.Busy = append(status.Busy, name)
		}
		if q.failures > 0 && q.failures == q.reconciles {
			status.Failing = append(status.Failing, name)
		}
	}
	slices.Sort(status.Busy)
	slices.Sort(status.Failing)
	return status
}

// addInterval records how the counters grew between two scrapes.
func (l *Log) addInterval(start, end time.Time, before, after map[string]queueMetrics) {
	if len(after) == 0 {
		return
	}
	// An idle queue is recorded every five seconds, so that it is still listed.
	includesIdle := end.Unix()/5 != start.Unix()/5
	in := interval{start: start, end: end, queues: map[string]counts{}}
	for name, current := range after {
		previous := before[name]
		growth := counts{
			adds:    current.adds - previous.adds,
			timers:  max(0, current.timers-previous.timers),
			retries: max(0, current.retries-previous.retries),
			depth:   current.depth,
		}
		if growth.adds < 0 {
			// The controller has restarted, and its counters with it.
			return
		}
		if !l.tapped && previous.adds == 0 && current.adds > 0 {
			// Without the tap, a queue's first adds are the only sign of a start.
			l.Delivered(model.Delivery{Time: start, Type: model.DeliveredList})
		}
		if includesIdle || growth != (counts{}) {
			in.queues[name] = growth
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.intervals = append(l.intervals, in)
	if end.Sub(l.intervals[0].start) > 2*window {
		l.evict(end.Add(-window))
	}
}

func (s *scraper) scrape(ctx context.Context) (map[string]queueMetrics, time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url.String(), nil)
	if err != nil {
		return nil, time.Time{}, err
	}
	request.Header.Set("Accept", "text/plain")
	// Compressing would cost the controller more than all the rest of the scrape.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		// The outer error quotes the URL.
		return nil, time.Time{}, errors.Unwrap(err)
	}
	defer response.Body.Close()
	at := time.Now()
	if response.StatusCode != http.StatusOK {
		return nil, at, fmt.Errorf("it answers %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	queues, err := parseQueues(io.LimitReader(response.Body, maxScrapeBytes))
	return queues, at, err
}
