package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// NewReloads returns a function to call with the outcome of each reading of --config. The first, at start-up, has succeeded.
func NewReloads(registry prometheus.Registerer) func(succeeded bool) {
	gauge := func(name, help string) prometheus.Gauge {
		return promauto.With(registry).NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	successful := gauge("churn_exporter_config_last_reload_successful", "0 while --config cannot be read, and the last good one is in use.")
	at := gauge("churn_exporter_config_last_reload_success_timestamp_seconds", "Unix time at which the configuration in use was read.")
	reloaded := func(succeeded bool) {
		if !succeeded {
			successful.Set(0)
			return
		}
		successful.Set(1)
		at.SetToCurrentTime()
	}
	reloaded(true)
	return reloaded
}
