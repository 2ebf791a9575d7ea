package metrics

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"churn-exporter/internal/model"
)

// storedBytesPercent is the most that the gauge takes of the series cap. It uses only room that the counters have left.
const storedBytesPercent = 20

// StoredBytes collects the size of the live objects at the time of a scrape.
type StoredBytes struct {
	census   func(model.Filter, time.Time) model.Census
	counters *counters
	desc     *prometheus.Desc
}

// StoredBytes returns a collector that takes a census on each scrape.
func (m *Metrics) StoredBytes(census func(model.Filter, time.Time) model.Census) *StoredBytes {
	return &StoredBytes{census, m.counters, desc("churn_stored_bytes", "JSON size of the live objects.", "namespace")}
}

// Describe implements prometheus.Collector.
func (s *StoredBytes) Describe(out chan<- *prometheus.Desc) { out <- s.desc }

// Collect implements prometheus.Collector.
func (s *StoredBytes) Collect(out chan<- prometheus.Metric) {
	sizes := map[place]int{}
	for _, h := range s.census(model.Filter{}, s.counters.now()).Objects {
		sizes[place{h.Group, h.Resource, h.Namespace}] += h.Bytes
	}
	room := min(s.counters.limit*storedBytesPercent/100, s.counters.limit-s.counters.len())
	emit := emitter(out)
	for p, bytes := range foldSmallest(sizes, max(room, 1)) {
		emit(s.desc, prometheus.GaugeValue, float64(bytes), p.group, p.resource, p.namespace)
	}
}

type place struct{ group, resource, namespace string }

func (p place) withoutNamespace() place {
	if p.namespace != "" {
		p.namespace = model.Other
	}
	return p
}

// foldSmallest returns at most room sums. Namespaces are folded before any resource is, so that each resource's sum stays exact.
func foldSmallest(sizes map[place]int, room int) map[place]int {
	if len(sizes) <= room {
		return sizes
	}
	byResource := keepLargest(sizes, 0, place.withoutNamespace)
	if len(byResource) <= room {
		return keepLargest(sizes, room-len(byResource), place.withoutNamespace)
	}
	return keepLargest(byResource, room-1, func(place) place { return place{model.Other, model.Other, model.Other} })
}

// keepLargest folds all but the given number of places.
func keepLargest(sizes map[place]int, kept int, fold func(place) place) map[place]int {
	largestFirst := slices.SortedFunc(maps.Keys(sizes), func(a, b place) int {
		return cmp.Or(
			cmp.Compare(sizes[b], sizes[a]),
			cmp.Compare(a.namespace, b.namespace),
			cmp.Compare(a.resource, b.resource),
			cmp.Compare(a.group, b.group),
		)
	})
	folded := map[place]int{}
	for i, p := range largestFirst {
		bytes := sizes[p]
		if i >= kept {
			p = fold(p)
		}
		folded[p] += bytes
	}
	return folded
}
