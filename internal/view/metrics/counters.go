package metrics

import (
	"maps"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/prometheus/client_golang/prometheus"

	"churn-exporter/internal/model"
)

// family is a counter whose labels come from the cluster, and so need a cap.
type family uint8

const (
	writes family = iota
	writtenBytes
	overwrites
	created
	deleted
)

// key identifies a series. A family leaves the labels that it lacks empty.
type key struct {
	family                                 family
	group, resource, namespace, controller string
	class                                  model.Class
	cause                                  model.Cause
	overwritten                            string
}

// tier says how much of a key a series kept. Each tier has its own share of the cap,
// so that a flood of names cannot take the room that folding needs.
type tier uint8

const (
	whole tier = iota
	// busy is a whole key that was let in past the cap, for being folded again and again.
	busy
	noNamespace
	noController
	// noResource is the last resort, and has as many series as there are classes and causes.
	noResource
)

var tierPercent = [noResource]int{whole: 70, busy: 10, noNamespace: 10, noController: 10}

const (
	// MinSeries is the lowest cap that leaves each tier some room.
	MinSeries = 100
	// lastResortSeries is above the number of series in the tier noResource.
	lastResortSeries = 24
	// A key is busy after this many folded increments.
	busyAfter     = 10
	maxCandidates = 4096
)

type series struct {
	value         float64
	created, used time.Time
	tier          tier
}

// counters is a collector of capped, expiring counters.
type counters struct {
	limit  int
	ttl    time.Duration
	now    func() time.Time
	descs  [deleted + 1]*prometheus.Desc
	folded *prometheus.CounterVec

	mu         sync.Mutex
	series     map[key]*series
	inTier     [noResource + 1]int
	candidates *simplelru.LRU[key, int]
	lastExpiry time.Time
}

func (c *counters) add(k key, amount float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.now()
	s := c.series[k]
	if s == nil {
		c.expire(now)
		s = c.place(k, now)
	}
	s.value, s.used = s.value+amount, now
}

// place finds or makes the most exact series that there is room for.
func (c *counters) place(k key, now time.Time) *series {
	if s := c.take(k, whole, now); s != nil {
		return s
	}
	seen, _ := c.candidates.Get(k)
	c.candidates.Add(k, seen+1)
	if seen >= busyAfter {
		if s := c.take(k, busy, now); s != nil {
			return s
		}
	}
	if k.namespace != "" {
		k.namespace = model.Other
		c.folded.WithLabelValues("namespace").Inc()
	}
	if s := c.take(k, noNamespace, now); s != nil {
		return s
	}
	if k.controller != "" {
		k.controller = model.Other
		c.folded.WithLabelValues("controller").Inc()
	}
	if k.overwritten != "" {
		k.overwritten = model.Other
	}
	if s := c.take(k, noController, now); s != nil {
		return s
	}
	k.group, k.resource, k.namespace = model.Other, model.Other, model.Other
	c.folded.WithLabelValues("resource").Inc()
	return c.take(k, noResource, now)
}

func (c *counters) take(k key, t tier, now time.Time) *series {
	s := c.series[k]
	if s == nil && (t == noResource || c.inTier[t] < (c.limit-lastResortSeries)*tierPercent[t]/100) {
		s = &series{created: now, tier: t}
		c.series[k] = s
		c.inTier[t]++
	}
	return s
}

// expire runs on scrapes and when a series is wanted, so it needs no timer.
func (c *counters) expire(now time.Time) {
	if now.Sub(c.lastExpiry) < min(time.Minute, c.ttl/4) {
		return
	}
	c.lastExpiry = now
	maps.DeleteFunc(c.series, func(_ key, s *series) bool {
		idle := now.Sub(s.used) > c.ttl
		if idle {
			c.inTier[s.tier]--
		}
		return idle
	})
}

func (c *counters) len() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expire(c.now())
	return len(c.series)
}

func (c *counters) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range c.descs {
		out <- desc
	}
}

func (c *counters) Collect(out chan<- prometheus.Metric) {
	type sample struct {
		key
		series
	}
	// Copied, so that a slow scrape does not hold up counting.
	c.mu.Lock()
	c.expire(c.now())
	samples := make([]sample, 0, len(c.series))
	for k, s := range c.series {
		samples = append(samples, sample{k, *s})
	}
	c.mu.Unlock()

	for _, s := range samples {
		metric, err := prometheus.NewConstMetricWithCreatedTimestamp(c.descs[s.family], prometheus.CounterValue, s.value, s.created, s.labels()...)
		if err != nil {
			metric = prometheus.NewInvalidMetric(c.descs[s.family], err)
		}
		out <- metric
	}
}

func (k key) labels() []string {
	all := []string{k.group, k.resource, k.namespace, k.controller, string(k.class), string(k.cause)}
	switch k.family {
	case writes:
		return all
	case writtenBytes:
		return all[:5]
	case overwrites:
		return append(all[:4], k.overwritten)
	default:
		return all[:3]
	}
}
