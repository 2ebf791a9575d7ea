package metrics

import (
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"churn-exporter/internal/lib/bounded"
)

const (
	maxScrapers = 64
	// What an older series has gathered is no burst, and would pass for one if it came in one step.
	youngSeries = 5 * time.Minute
)

// baselines shows each scraper a new counter at zero once, and at its value from the next scrape on.
// increase() needs that zero: without it, all that came before the first scrape is lost.
type baselines struct {
	mu sync.Mutex
	// scraped holds when each scraper last came, and latest when any did.
	scraped *simplelru.LRU[string, time.Time]
	latest  time.Time
}

func newBaselines() *baselines {
	return &baselines{scraped: bounded.NewLRU[string, time.Time](maxScrapers, nil)}
}

// isScraper is true for Prometheus and its like. A person or a script is always given the counts as they are.
func isScraper(r *http.Request) bool {
	return r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds") != "" || strings.Contains(r.Header.Get("Accept"), "application/openmetrics-text")
}

// gathererFor returns what the sender of r is to see.
func (b *baselines) gathererFor(r *http.Request, all prometheus.Gatherer) prometheus.Gatherer {
	if !isScraper(r) || r.Method != http.MethodGet {
		return all
	}
	return prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		host, _, _ := net.SplitHostPort(r.RemoteAddr)
		since := b.visit(host)
		families, err := all.Gather()
		for _, family := range families {
			for _, metric := range family.GetMetric() {
				if c := metric.GetCounter(); c.GetCreatedTimestamp().AsTime().After(since) {
					c.Value = new(0.0)
				}
			}
		}
		return families, err
	})
}

// visit returns the time after which a series must have been made to be new to a scraper.
func (b *baselines) visit(scraper string) time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	since, known := b.scraped.Get(scraper)
	if !known {
		// It may be a known one at a new address, which would take a zero for a reset and count the series twice.
		since = b.latest
	}
	b.latest = time.Now()
	b.scraped.Add(scraper, b.latest)
	if oldest := b.latest.Add(-youngSeries); since.Before(oldest) {
		return oldest
	}
	return since
}
