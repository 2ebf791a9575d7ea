package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"churn-exporter/internal/model"
)

// FindingSource provides the findings and the accepted loops.
type FindingSource interface {
	Findings(model.Filter) []model.Finding
	Accepted(model.Filter) []model.Finding
	ExpectedShares() []model.ExpectedShare
}

// Findings collects the findings that are open at the time of a scrape. The cap on findings bounds its series.
type Findings struct {
	source FindingSource

	open, rollouts, info, account, restarts, followOn, unobserved, accepted, expected *prometheus.Desc
}

// NewFindings returns a collector that asks for the source on each scrape.
func NewFindings(source FindingSource) *Findings {
	byID := func(name, help string) *prometheus.Desc { return prometheus.NewDesc(name, help, []string{"id"}, nil) }
	return &Findings{
		source:   source,
		open:     desc("churn_findings", "Open findings, counted once for each party.", "namespace", "controller", "pattern"),
		rollouts: desc("churn_rollout_findings", "Open findings whose writes start rollouts, counted once for each party.", "namespace", "controller", "pattern"),
		info: desc("churn_finding_info", "1 for each party of each open finding. The labels say what loops, how badly, and how to stop it.",
			"namespace", "controller", "pattern", "id", "path", "severity", "drive", "fix"),
		account: desc("churn_finding_account_info", "1 for each service account behind a party of an open finding, unless the party is named after it.",
			"namespace", "controller", "pattern", "id", "account"),
		restarts:   byID("churn_finding_restarts_pods", "1 if an open finding restarts pods, or else 0."),
		followOn:   byID("churn_finding_follow_on_ratio", "Writes by other controllers that each write of an open finding sets off."),
		unobserved: byID("churn_finding_unobserved", "1 while an open finding's resource cannot be watched. It stays open as it was last seen."),
		accepted: desc("churn_accepted_loop_info", "1 for each party of each loop that an expected entry keeps from being a finding.",
			"namespace", "controller", "pattern", "id", "path"),
		expected: desc("churn_expected_writes_ratio", "The fraction of a controller's recent wasted writes that the expected entries in --config cover.",
			"namespace", "controller", "class"),
	}
}

// Describe implements prometheus.Collector.
func (c *Findings) Describe(out chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{c.open, c.rollouts, c.info, c.account, c.restarts, c.followOn, c.unobserved, c.accepted, c.expected} {
		out <- d
	}
}

// Collect implements prometheus.Collector.
func (c *Findings) Collect(out chan<- prometheus.Metric) {
	emit := emitter(out)
	gauge := func(d *prometheus.Desc, value float64, labels ...string) {
		emit(d, prometheus.GaugeValue, value, labels...)
	}
	type counts struct{ open, rollouts float64 }
	byParty := map[[5]string]counts{}
	for _, f := range c.source.Findings(model.Filter{}) {
		restarts := 0.0
		if f.Harm == model.PodsRestart {
			restarts = 1
		}
		gauge(c.restarts, restarts, f.ID)
		gauge(c.followOn, f.Cost.FollowOnPerWrite, f.ID)
		if f.Unobserved {
			gauge(c.unobserved, 1, f.ID)
		}
		for _, id := range f.Identities {
			if id.Account != "" && id.Account != id.Controller {
				party := partyOf(&f, id.Controller)
				gauge(c.account, 1, append(party[:], f.ID, id.Account)...)
			}
		}
		for _, controller := range f.Controllers {
			party := partyOf(&f, controller)
			gauge(c.info, 1, append(party[:], f.ID, firstPath(&f), string(f.Severity), string(f.Drive), f.Fix)...)
			t := byParty[party]
			t.open++
			if f.Rollout {
				t.rollouts++
			}
			byParty[party] = t
		}
	}
	for party, t := range byParty {
		gauge(c.open, t.open, party[:]...)
		if t.rollouts > 0 {
			gauge(c.rollouts, t.rollouts, party[:]...)
		}
	}
	for _, f := range c.source.Accepted(model.Filter{}) {
		for _, controller := range f.Controllers {
			party := partyOf(&f, controller)
			gauge(c.accepted, 1, append(party[:], f.ID, firstPath(&f))...)
		}
	}
	for _, s := range c.source.ExpectedShares() {
		gauge(c.expected, s.Share, s.Group, s.Resource, s.Namespace, s.Controller, string(s.Class))
	}
}

func partyOf(f *model.Finding, controller string) [5]string {
	return [5]string{f.Group, f.Resource, f.Namespace, controller, string(f.Pattern)}
}

func firstPath(f *model.Finding) string {
	if len(f.Paths) == 0 {
		return ""
	}
	return f.Paths[0]
}
