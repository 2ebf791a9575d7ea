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
	// These are the families of counters.
	writes, writtenBytes, overwrites, created, deleted *family
	creations, createdBytes                            *family
	requests, wakes, queueAdds                         *family

	stored  storedWrites
	shed    *prometheus.CounterVec
	evicted *prometheus.CounterVec
	reviews *prometheus.CounterVec
	sources *prometheus.GaugeVec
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
	m := &Metrics{
		counters: c,
		writes: c.newFamily("churn_writes_total", "Updates, by what they changed. The cause identical counts those that the API server dropped.",
			"namespace", "controller", "class", "cause"),
		writtenBytes: c.newFamily("churn_written_bytes_total", "JSON size of the stored updates.", "namespace", "controller", "class"),
		overwrites: c.newFamily("churn_metadata_overwrites_total",
			"Writes that changed or removed another manager's label, annotation or owner reference, or took its field by a forced apply.",
			"namespace", "controller", "overwritten"),
		created:      c.newFamily("churn_objects_created_total", "Objects created.", "namespace"),
		creations:    c.newFamily("churn_creations_total", "Objects created, by creator.", "namespace", "controller"),
		createdBytes: c.newFamily("churn_created_bytes_total", "JSON size of the objects created.", "namespace", "controller"),
		deleted:      c.newFamily("churn_objects_deleted_total", "Objects deleted.", "namespace"),
		requests:     c.newFamily("churn_requests_total", "Requests that passed through the tap, by outcome.", "controller", "verb", "code", "outcome"),
		wakes:        c.newFamily("churn_wakes_total", "Watch events that the tap passed to a controller, by who wrote and what that changed.", "controller", "writer", "class"),
		queueAdds:    c.newFamily("churn_queue_adds_total", "A controller's workqueue adds, by their estimated origin.", "queue", "origin", "writer"),
		stored:       storedWrites{counts: map[[2]string]float64{}},
		shed:         counterVec("churn_exporter_shed_total", "Updates and admission reviews discarded before they were counted.", "reason"),
		evicted:      counterVec("churn_exporter_evicted_total", "Entries evicted from a full in-memory store. The counters stay exact.", "what"),
		reviews:      counterVec("churn_exporter_admission_reviews_total", "Admission reviews, by outcome.", "outcome"),
		sources: auto.NewGaugeVec(prometheus.GaugeOpts{
			Name: "churn_exporter_source_enabled", Help: "1 if the source is on. Without admission, dropped no-ops are not measured.",
		}, []string{"source"}),
	}
	if err := registry.Register(c); err != nil {
		return nil, fmt.Errorf("registering the counters: %w", err)
	}
	auto.NewGaugeFunc(prometheus.GaugeOpts{Name: "churn_exporter_series", Help: "Series that count toward the cap."},
		func() float64 { return float64(c.len()) })
	auto.NewGauge(prometheus.GaugeOpts{Name: "churn_exporter_series_limit", Help: "The series cap. Folding starts at 70% of it."}).
		Set(float64(opts.MaxSeries))

	// A series that first appears at 1 shows no increase.
	for _, reason := range model.ShedReasons() {
		m.shed.WithLabelValues(string(reason))
	}
	for _, fold := range folds {
		c.folded.WithLabelValues(fold.labels[0])
	}
	m.sources.WithLabelValues("informer").Set(1)
	m.sources.WithLabelValues("admission").Set(0)
	return m, nil
}

// desc describes a metric that is labelled by group and resource, and then by labels.
func desc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"group", "resource"}, labels...), nil)
}

// Write counts an update.
func (m *Metrics) Write(w *model.Write) {
	m.counters.add(m.writes, 1, labelValues{w.Group, w.Resource, w.Namespace, w.Controller, string(w.Class), string(w.Cause)})
	if w.Cause != model.Identical {
		m.stored.add(w.Object)
		m.counters.add(m.writtenBytes, float64(w.Bytes), labelValues{w.Group, w.Resource, w.Namespace, w.Controller, string(w.Class)})
	}
	for _, manager := range w.Overwrote {
		m.counters.add(m.overwrites, 1, labelValues{w.Group, w.Resource, w.Namespace, w.Controller, manager})
	}
}

// Created counts a new object.
func (m *Metrics) Created(c model.Creation) {
	m.counters.add(m.created, 1, labelValues{c.Group, c.Resource, c.Namespace})
	byCreator := labelValues{c.Group, c.Resource, c.Namespace, c.Controller}
	m.counters.add(m.creations, 1, byCreator)
	m.counters.add(m.createdBytes, float64(c.Bytes), byCreator)
}

// Deleted counts a removed object.
func (m *Metrics) Deleted(o model.Object) {
	m.counters.add(m.deleted, 1, labelValues{o.Group, o.Resource, o.Namespace})
}

// Shed counts something that was discarded.
func (m *Metrics) Shed(reason model.ShedReason) { m.shed.WithLabelValues(string(reason)).Inc() }

// MayEvict starts a store's series at zero.
func (m *Metrics) MayEvict(store string) { m.evicted.WithLabelValues(store) }

// Evicted counts an entry that was evicted from a store.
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
