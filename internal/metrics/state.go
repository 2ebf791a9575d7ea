package metrics

import (
	"runtime"

	"github.com/prometheus/client_golang/prometheus"

	"churn-exporter/internal/record"
)

// State is a collector of what is true at the time of a scrape.
type State struct {
	coverage func() []record.Coverage
	findings func() []record.Finding

	stored *storedWrites

	storedTotal, state, clusterWide, objects, gaps, open, rollouts, info *prometheus.Desc
}

// State returns a collector that asks for the coverage and the open findings on each scrape.
func (m *Metrics) State(coverage func() []record.Coverage, findings func() []record.Finding) *State {
	return &State{
		coverage: coverage, findings: findings, stored: &m.stored,
		storedTotal: desc("churn_exporter_stored_writes_total", "Stored updates. It starts at zero, and is never folded or expired."),
		state:       desc("churn_exporter_resource_state", "1 for the current state of the watch on a resource.", "state"),
		clusterWide: desc("churn_exporter_resource_cluster_wide", "1 if no namespace filter hides any object of the resource."),
		objects:     desc("churn_exporter_objects", "Objects held in the cache."),
		gaps:        desc("churn_exporter_gaps_total", "Objects that changed unseen across a relist. They are never classified."),
		open:        desc("churn_findings", "Open findings, counted once for each party.", "namespace", "controller", "pattern"),
		rollouts: desc("churn_rollout_findings", "Open findings whose writes start rollouts, counted once for each party.",
			"namespace", "controller", "pattern"),
		info: desc("churn_finding_info", "1 for each party of each open finding. The labels say what loops, how badly, and how to stop it.",
			"namespace", "controller", "pattern", "id", "path", "severity", "drive", "fix"),
	}
}

// Describe implements prometheus.Collector.
func (s *State) Describe(out chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{s.storedTotal, s.state, s.clusterWide, s.objects, s.gaps, s.open, s.rollouts, s.info} {
		out <- d
	}
}

// Collect implements prometheus.Collector.
func (s *State) Collect(out chan<- prometheus.Metric) {
	emit := func(d *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
		metric, err := prometheus.NewConstMetric(d, kind, value, labels...)
		if err != nil {
			metric = prometheus.NewInvalidMetric(d, err)
		}
		out <- metric
	}
	coverage := s.coverage()
	stored := s.stored.of(coverage)
	for i, c := range coverage {
		emit(s.storedTotal, prometheus.CounterValue, stored[i], c.Group, c.Resource)
		wide := 0.0
		if c.ClusterWide {
			wide = 1
		}
		emit(s.state, prometheus.GaugeValue, 1, c.Group, c.Resource, string(c.State))
		emit(s.clusterWide, prometheus.GaugeValue, wide, c.Group, c.Resource)
		emit(s.objects, prometheus.GaugeValue, float64(c.Objects), c.Group, c.Resource)
		emit(s.gaps, prometheus.CounterValue, float64(c.Gaps), c.Group, c.Resource)
	}

	type tally struct{ open, rollouts float64 }
	byLabels := map[[5]string]tally{}
	for _, f := range s.findings() {
		path := ""
		if len(f.Paths) > 0 {
			path = f.Paths[0]
		}
		for _, controller := range f.Controllers {
			emit(s.info, prometheus.GaugeValue, 1, f.Group, f.Resource, f.Namespace, controller, string(f.Pattern), f.ID, path, string(f.Severity), string(f.Drive), f.Fix)
			labels := [5]string{f.Group, f.Resource, f.Namespace, controller, string(f.Pattern)}
			t := byLabels[labels]
			if t.open++; f.Rollout {
				t.rollouts++
			}
			byLabels[labels] = t
		}
	}
	for labels, t := range byLabels {
		emit(s.open, prometheus.GaugeValue, t.open, labels[:]...)
		if t.rollouts > 0 {
			emit(s.rollouts, prometheus.GaugeValue, t.rollouts, labels[:]...)
		}
	}
}

// NewBuildInfo returns the constant metric that carries the version.
func NewBuildInfo(version, revision string) prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "churn_exporter_build_info", Help: "Always 1. The labels say what is running.",
		ConstLabels: prometheus.Labels{"version": version, "revision": revision, "goversion": runtime.Version()},
	}, func() float64 { return 1 })
}
