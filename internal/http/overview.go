package http

import (
	"net/http"

	"churn-exporter/internal/model"
)

type overview struct {
	*page
	Watched         int
	Open, Cleared   findingList
	Accepted        findingList
	Hotspots        hotspotList
	Activity        activity
	Controllers     []controllerRow
	MoreControllers int
}

func (overview) template() string { return "overview.html" }

type controllerRow struct {
	Name string
	model.Tally
	Sparkline sparkline
}

// activity is the chart of a series, with its totals.
type activity struct {
	*page
	model.Tally
	Chart chart
	// Period is the time that the totals cover.
	Period string
}

func (s *server) activity(p *page, a *model.Activity) (activity, window) {
	since := s.seenSince()
	w := newWindow(a, since, p.Now)
	period := "last hour"
	if s.Saved != nil {
		period = s.Saved.period()
	} else if w.first > 0 {
		period = "last " + duration(p.Now.Sub(since))
	}
	return activity{page: p, Tally: a.Total, Chart: w.chart(&a.Series), Period: period}, w
}

func (s *server) overview(p *page, _ *http.Request) view {
	p.Title, p.Filterable = "Overview", true
	v := overview{
		page:     p,
		Open:     newFindingList(p, s.State.Findings(p.Filter), p.rows(20)),
		Accepted: newFindingList(p, s.State.Accepted(p.Filter), p.rows(10)),
		Hotspots: newHotspotList(p, s.State.Hotspots(p.Filter), p.rows(8)),
		Cleared:  newFindingList(p, s.State.Cleared(p.Filter), p.rows(5)),
	}
	for _, c := range s.coverageOf(p.Resource) {
		if c.State == model.Watching {
			v.Watched++
		}
	}
	// Each row has a sparkline of 240 points.
	const mostControllers = 200
	hour := s.State.Activity(p.Filter, p.Now, min(p.rows(20), mostControllers))
	var shown window
	v.Activity, shown = s.activity(p, hour)
	v.MoreControllers = hour.MoreControllers
	for i := range hour.Controllers {
		c := &hour.Controllers[i]
		v.Controllers = append(v.Controllers, controllerRow{Name: c.Identity.Controller, Tally: c.Total, Sparkline: shown.sparkline(&c.Series)})
	}
	return v
}
