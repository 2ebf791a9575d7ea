package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"churn-exporter/internal/model"
)

// NewControllerInfo exports one series for each value of the controller label, so that it can be joined on that label alone.
func NewControllerInfo(identities func() []model.Identity) prometheus.Collector {
	desc := prometheus.NewDesc("churn_controller_info", "1 for each controller that --config names.",
		[]string{"controller", "display_name", "team"}, nil)
	return controllerInfo{desc, identities}
}

type controllerInfo struct {
	desc       *prometheus.Desc
	identities func() []model.Identity
}

func (c controllerInfo) Describe(to chan<- *prometheus.Desc) { to <- c.desc }

func (c controllerInfo) Collect(to chan<- prometheus.Metric) {
	for _, id := range c.identities() {
		// A name that is no valid label value must not fail the scrape.
		if info, err := prometheus.NewConstMetric(c.desc, prometheus.GaugeValue, 1, id.Controller, id.Name(), id.Team); err == nil {
			to <- info
		}
	}
}
