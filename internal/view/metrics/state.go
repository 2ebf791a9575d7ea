package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"churn-exporter/internal/model"
)

// State is a collector of what is true at the time of a scrape.
type State struct {
	coverage func() []model.Coverage

	stored *storedWrites

	storedTotal, state, clusterWide, objects, gaps, kind *prometheus.Desc
}

// State returns a collector that asks for the coverage on each scrape.
func (m *Metrics) State(coverage func() []model.Coverage) *State {
	return &State{
		coverage: coverage, stored: &m.stored,
		storedTotal: desc("churn_exporter_stored_writes_total", "Stored updates. It starts at zero, and is never folded or expired."),
		state:       desc("churn_exporter_resource_state", "1 for the current state of the watch on a resource.", "state"),
		clusterWide: desc("churn_exporter_resource_cluster_wide", "1 if no namespace filter hides any object of the resource."),
		objects:     desc("churn_exporter_objects", "Objects held in the cache."),
		gaps:        desc("churn_exporter_gaps_total", "Objects that changed unseen across a relist. They are never classified."),
		kind:        desc("churn_exporter_resource_info", "Always 1. It gives each resource's kind, by which API servers before 1.34 count their watch events.", "kind"),
	}
}

// Describe implements prometheus.Collector.
func (s *State) Describe(out chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{s.storedTotal, s.state, s.clusterWide, s.objects, s.gaps, s.kind} {
		out <- d
	}
}

// Collect implements prometheus.Collector.
func (s *State) Collect(out chan<- prometheus.Metric) {
	emit := emitter(out)
	coverage := s.coverage()
	stored := s.stored.of(coverage)
	for i, c := range coverage {
		emit(s.storedTotal, prometheus.CounterValue, stored[i], c.Group, c.Resource)
		wide := 0.0
		if c.ClusterWide {
			wide = 1
		}
		emit(s.state, prometheus.GaugeValue, 1, c.Group, c.Resource, string(c.State))
		emit(s.kind, prometheus.GaugeValue, 1, c.Group, c.Resource, c.Kind)
		emit(s.clusterWide, prometheus.GaugeValue, wide, c.Group, c.Resource)
		emit(s.objects, prometheus.GaugeValue, float64(c.Objects), c.Group, c.Resource)
		emit(s.gaps, prometheus.CounterValue, float64(c.Gaps), c.Group, c.Resource)
	}
}

func emitter(out chan<- prometheus.Metric) func(*prometheus.Desc, prometheus.ValueType, float64, ...string) {
	return func(d *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
		metric, err := prometheus.NewConstMetric(d, kind, value, labels...)
		if err != nil {
			metric = prometheus.NewInvalidMetric(d, err)
		}
		out <- metric
	}
}
