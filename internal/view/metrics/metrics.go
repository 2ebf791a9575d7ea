// Package metrics exports counts and findings to Prometheus. Its names and labels are public API.
package metrics

import (
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// Options bounds the counters whose labels come from the cluster.
type Options struct {
	MaxSeries int
	// IdleAfter is how long a series outlives its last increment.
	IdleAfter time.Duration
	Now       func() time.Time
}

// Metrics is a pipeline.Counter.
type Metrics struct {
	counters *counters
	stored   storedWrites
	shed     *prometheus.CounterVec
	evicted  *prometheus.CounterVec
	reviews  *prometheus.CounterVec
	sources  *prometheus.GaugeVec
}

// New registers the counters.
func New(registry prometheus.Registerer, opts Options) (*Metrics, error) {
	auto := promauto.With(registry)
	counterVec := func(name, help, label string) *prometheus.CounterVec {
		return auto.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	c := &counters{
		limit: opts.MaxSeries, ttl: opts.IdleAfter, now: opts.Now, series: map[key]*series{}, candidates: bounded.NewLRU[key, int](maxCandidates, nil),
		folded: counterVec("churn_exporter_folded_total", "Increments counted under _other for this label, because of the series cap.", "label"),
	}
	c.descs[writes] = desc("churn_writes_total", "Updates, by what they changed. The cause identical counts those that the API server dropped.",
		"namespace", "controller", "class", "cause")
	c.descs[writtenBytes] = desc("churn_written_bytes_total", "JSON size of the stored updates.", "namespace", "controller", "class")
	c.descs[overwrites] = desc("churn_metadata_overwrites_total",
		"Writes that changed or removed another manager's label, annotation or owner reference, or took its field by a forced apply.",
		"namespace", "controller", "overwritten")
	c.descs[created] = desc("churn_objects_created_total", "Objects created.", "namespace")
	c.descs[deleted] = desc("churn_objects_deleted_total", "Objects deleted.", "namespace")
	if err := registry.Register(c); err != nil {
		return nil, fmt.Errorf("registering the counters: %w", err)
	}
	auto.NewGaugeFunc(prometheus.GaugeOpts{Name: "churn_exporter_series", Help: "Series that count toward the cap."},
		func() float64 { return float64(c.len()) })
	auto.NewGauge(prometheus.GaugeOpts{Name: "churn_exporter_series_limit", Help: "The series cap. Folding starts at 70% of it."}).
		Set(float64(opts.MaxSeries))

	m := &Metrics{
		counters: c,
		stored:   storedWrites{counts: map[[2]string]float64{}},
		shed:     counterVec("churn_exporter_shed_total", "Updates and admission reviews thrown away before they were counted.", "reason"),
		evicted:  counterVec("churn_exporter_evicted_total", "Entries that a bound pushed out of memory. The counters stay exact.", "what"),
		reviews:  counterVec("churn_exporter_admission_reviews_total", "Admission reviews, by what became of them.", "outcome"),
		sources: auto.NewGaugeVec(prometheus.GaugeOpts{
			Name: "churn_exporter_source_enabled", Help: "1 if the source is on. Without admission, dropped no-ops are not measured.",
		}, []string{"source"}),
	}
	// A series that first appears at 1 shows no increase.
	for _, reason := range model.ShedReasons() {
		m.shed.WithLabelValues(string(reason))
	}
	for _, label := range []string{"namespace", "controller", "resource"} {
		c.folded.WithLabelValues(label)
	}
	m.sources.WithLabelValues("informer").Set(1)
	m.sources.WithLabelValues("admission").Set(0)
	return m, nil
}

// desc describes a metric that is labelled by group and resource, and then by labels.
func desc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"group", "resource"}, labels...), nil)
}

func keyOf(f family, o model.Object, controller string) key {
	return key{family: f, group: o.Group, resource: o.Resource, namespace: o.Namespace, controller: controller}
}

// Write counts an update.
func (m *Metrics) Write(w *model.Write) {
	k := keyOf(writes, w.Object, w.Controller)
	k.class, k.cause = w.Class, w.Cause
	m.counters.add(k, 1)
	if w.Cause != model.Identical {
		m.stored.add(w.Object)
		k.family, k.cause = writtenBytes, ""
		m.counters.add(k, float64(w.Bytes))
	}
	for _, manager := range w.Overwrote {
		k = keyOf(overwrites, w.Object, w.Controller)
		k.overwritten = manager
		m.counters.add(k, 1)
	}
}

// Created counts a new object.
func (m *Metrics) Created(o model.Object) { m.counters.add(keyOf(created, o, ""), 1) }

// Deleted counts a removed object.
func (m *Metrics) Deleted(o model.Object) { m.counters.add(keyOf(deleted, o, ""), 1) }

// Shed counts something that was thrown away.
func (m *Metrics) Shed(reason model.ShedReason) { m.shed.WithLabelValues(string(reason)).Inc() }

// MayEvict starts a store's series at zero.
func (m *Metrics) MayEvict(store string) { m.evicted.WithLabelValues(store) }

// Evicted counts an entry that was pushed out of a store.
func (m *Metrics) Evicted(store string) { m.evicted.WithLabelValues(store).Inc() }

// Reviewed counts an admission review.
func (m *Metrics) Reviewed(outcome string) { m.reviews.WithLabelValues(outcome).Inc() }

// EnableAdmission marks the source as on, and starts each outcome at zero.
func (m *Metrics) EnableAdmission(outcomes []string) {
	m.sources.WithLabelValues("admission").Set(1)
	for _, outcome := range outcomes {
		m.reviews.WithLabelValues(outcome)
	}
}
