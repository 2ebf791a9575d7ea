package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"churn-exporter/internal/model"
)

// TeamSource says whose the controllers and the namespaces are.
type TeamSource interface {
	Identities() []model.Identity
	NamespaceTeams() map[string]string
}

// NewTeams exports one series for each controller and for each namespace, so that each can be joined on that label alone.
func NewTeams(source TeamSource) prometheus.Collector {
	return teams{
		source: source,
		controller: prometheus.NewDesc("churn_controller_info", "1 for each controller that --config names.",
			[]string{"controller", "display_name", "team"}, nil),
		namespace: prometheus.NewDesc("churn_namespace_info", "1 for each namespace that has the label which teamLabel in --config names.",
			[]string{"namespace", "team"}, nil),
	}
}

type teams struct {
	source                TeamSource
	controller, namespace *prometheus.Desc
}

func (c teams) Describe(to chan<- *prometheus.Desc) {
	to <- c.controller
	to <- c.namespace
}

func (c teams) Collect(to chan<- prometheus.Metric) {
	emit := emitter(to)
	for _, id := range c.source.Identities() {
		emit(c.controller, prometheus.GaugeValue, 1, id.Controller, id.Name(), id.Team)
	}
	for namespace, team := range c.source.NamespaceTeams() {
		emit(c.namespace, prometheus.GaugeValue, 1, namespace, team)
	}
}
