package http

import (
	"net/http"

	"churn-exporter/internal/model"
)

type overview struct {
	*page
	Watched       int
	Open, Cleared findingList
	Accepted      findingList
	Hotspots      hotspotList
	Activity      activity
}

func (overview) template() string { return "overview.html" }

func (s *server) overview(p *page, _ *http.Request) view {
	p.Title = "Overview"
	p.Filterable = true
	v := overview{
		page:     p,
		Open:     newFindingList(p, s.State.Findings(p.Filter), p.rows(20)),
		Accepted: newFindingList(p, s.State.Accepted(p.Filter), p.rows(10)),
		Hotspots: newHotspotList(p, s.State.Hotspots(p.Filter), p.rows(8)),
		Cleared:  newFindingList(p, s.State.Cleared(p.Filter), p.rows(5)),
		Activity: s.activity(p, p.Filter),
	}
	for _, c := range s.coverageOf(p.Resource) {
		if c.State == model.Watching {
			v.Watched++
		}
	}
	return v
}
