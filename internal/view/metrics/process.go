package metrics

import "github.com/prometheus/client_golang/prometheus"

// NewEvictedObjects returns the gauge that says that memory is short.
func NewEvictedObjects(count func() int) prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "churn_exporter_objects_given_up", Help: "Objects whose contents were evicted for lack of memory. The next write to one has the cause uncompared.",
	}, func() float64 { return float64(count()) })
}

// NewDroppedLogLines returns the counter of the log lines that were dropped.
func NewDroppedLogLines(count func() uint64) prometheus.Collector {
	return prometheus.NewCounterFunc(prometheus.CounterOpts{
		Name: "churn_exporter_log_lines_dropped_total", Help: "Log lines lost because standard error was not being read.",
	}, func() float64 { return float64(count()) })
}
