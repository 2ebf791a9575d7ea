package demo

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/client-go/util/workqueue"
)

// controllerMetrics is a workqueue.MetricsProvider with controller-runtime's
// names and labels, which the dashboards query.
type controllerMetrics struct {
	reconciles, adds, retries  *prometheus.CounterVec
	depth, unfinished, longest *prometheus.GaugeVec
	waited, worked             *prometheus.HistogramVec
}

func newControllerMetrics(registry prometheus.Registerer) *controllerMetrics {
	factory := promauto.With(registry)
	labels := []string{"name", "controller"}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help}, labels)
	}
	return &controllerMetrics{
		reconciles: counter("controller_runtime_reconcile_total", "Reconcile passes, by outcome.", "controller", "result"),
		adds:       counter("workqueue_adds_total", "Keys put on the queue.", labels...),
		retries:    counter("workqueue_retries_total", "Keys put back for later.", labels...),
		depth:      gauge("workqueue_depth", "Keys waiting now."),
		unfinished: gauge("workqueue_unfinished_work_seconds", "Time spent so far on the keys being processed."),
		longest:    gauge("workqueue_longest_running_processor_seconds", "Time spent so far on the oldest key being processed."),
		waited:     histogram("workqueue_queue_duration_seconds", "Time that a key waited."),
		worked:     histogram("workqueue_work_duration_seconds", "Time that a key took."),
	}
}

func (m *controllerMetrics) NewDepthMetric(name string) workqueue.GaugeMetric {
	return m.depth.WithLabelValues(name, name)
}

func (m *controllerMetrics) NewAddsMetric(name string) workqueue.CounterMetric {
	return m.adds.WithLabelValues(name, name)
}

func (m *controllerMetrics) NewRetriesMetric(name string) workqueue.CounterMetric {
	return m.retries.WithLabelValues(name, name)
}

func (m *controllerMetrics) NewLatencyMetric(name string) workqueue.HistogramMetric {
	return m.waited.WithLabelValues(name, name)
}

func (m *controllerMetrics) NewWorkDurationMetric(name string) workqueue.HistogramMetric {
	return m.worked.WithLabelValues(name, name)
}

func (m *controllerMetrics) NewUnfinishedWorkSecondsMetric(name string) workqueue.SettableGaugeMetric {
	return m.unfinished.WithLabelValues(name, name)
}

func (m *controllerMetrics) NewLongestRunningProcessorSecondsMetric(name string) workqueue.SettableGaugeMetric {
	return m.longest.WithLabelValues(name, name)
}
