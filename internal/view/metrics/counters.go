package metrics

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/prometheus/client_golang/prometheus"

	"churn-exporter/internal/model"
)

// family is a counter whose labels come from the cluster, and so need a cap.
type family struct {
	desc       *prometheus.Desc
	labelNames []string
}

// labelValues are in the order of a family's labelNames. It is an array so that it can be part of a map's key.
type labelValues [6]string

// key identifies a series.
type key struct {
	family *family
	labels labelValues
}

// tier says how many of its labels a series kept. Each tier has its own share of the cap,
// so that a flood of names cannot take the room that folding needs.
type tier uint8

const (
	whole tier = iota
	// busy is a whole key that was admitted past the cap, because it was folded again and again.
	busy
	noNamespace
	noController
	// noResource is the last resort, and has as many series as there are classes and causes.
	noResource
)

var tierPercent = [noResource]int{whole: 70, busy: 10, noNamespace: 10, noController: 10}

// folds are the steps by which a key without room loses labels to _other. The first label names the step.
var folds = []struct {
	into   tier
	labels []string
}{
	{noNamespace, []string{"namespace"}},
	{noController, []string{"controller", "overwritten", "writer", "queue"}},
	{noResource, []string{"resource", "group", "namespace", "controller", "overwritten", "writer", "queue", "verb", "code", "outcome", "origin"}},
}

const (
	// MinSeries is the lowest cap that leaves each tier some room.
	MinSeries = 100
	// lastResortSeries is above the number of series in the tier noResource.
	lastResortSeries = 40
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
	limit    int
	ttl      time.Duration
	now      func() time.Time
	families []*family
	folded   *prometheus.CounterVec

	mu     sync.Mutex
	series map[key]*series
	inTier [noResource + 1]int
	// candidates counts how often each key has been folded.
	candidates *simplelru.LRU[key, int]
	lastExpiry time.Time
}

// newFamily adds a counter that is labelled by group and resource, and then by labels. Call it before registering c.
func (c *counters) newFamily(name, help string, labels ...string) *family {
	f := &family{desc: desc(name, help, labels...), labelNames: append([]string{"group", "resource"}, labels...)}
	c.families = append(c.families, f)
	return f
}

func (c *counters) add(f *family, amount float64, labels labelValues) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.now()
	k := key{f, labels}
	s := c.series[k]
	if s == nil {
		c.expire(now)
		s = c.place(k, now)
	}
	s.value += amount
	s.used = now
}

// place finds or makes the most exact series that there is room for.
func (c *counters) place(k key, now time.Time) *series {
	s := c.seriesIn(whole, k, now)
	if s != nil {
		return s
	}
	timesFolded, _ := c.candidates.Get(k)
	c.candidates.Add(k, timesFolded+1)
	if timesFolded >= busyAfter {
		s = c.seriesIn(busy, k, now)
	}
	for _, fold := range folds {
		if s != nil {
			break
		}
		isFolded := false
		for i, name := range k.family.labelNames {
			// An empty label, such as the namespace of a Node, is a fact that costs few series. It stays until the last resort.
			mayFold := k.labels[i] != "" || fold.into == noResource
			if mayFold && slices.Contains(fold.labels, name) {
				k.labels[i] = model.Other
				isFolded = true
			}
		}
		if isFolded {
			c.folded.WithLabelValues(fold.labels[0]).Inc()
		}
		s = c.seriesIn(fold.into, k, now)
	}
	return s
}

// seriesIn returns the series of k, which it adds to the tier if need be. It returns nil if the tier is full.
func (c *counters) seriesIn(t tier, k key, now time.Time) *series {
	s := c.series[k]
	hasRoom := t == noResource || c.inTier[t] < (c.limit-lastResortSeries)*tierPercent[t]/100
	if s == nil && hasRoom {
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
	for _, f := range c.families {
		out <- f.desc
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
		metric, err := prometheus.NewConstMetricWithCreatedTimestamp(s.family.desc, prometheus.CounterValue, s.value, s.created, s.labels[:len(s.family.labelNames)]...)
		if err != nil {
			metric = prometheus.NewInvalidMetric(s.family.desc, err)
		}
		out <- metric
	}
}
