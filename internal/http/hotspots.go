package http

import (
	"churn-exporter/internal/model"
	"churn-exporter/internal/view/report"
)

type hotspotList struct {
	*page
	Rows []hotspotRow
	More int
	// Period is the time that the rates cover.
	Period string
	// ShowsController is false where the page's title already names the one program.
	ShowsController bool
}

type hotspotRow struct {
	*model.Hotspot
	Burden []string
	// Steps is the advice of a hint.
	Steps [][]phrase
}

func newHotspotList(p *page, ranked []model.Hotspot, limit int) hotspotList {
	// The API has the rest.
	const mostHotspots = 100
	shown := report.Shown(ranked, min(limit, mostHotspots))
	l := hotspotList{page: p, More: len(ranked) - len(shown), Period: report.LivePeriod, ShowsController: p.subject.Controller == ""}
	if p.Saved != nil {
		l.Period = report.WholePeriod
	}
	for i := range shown {
		h := &shown[i]
		row := hotspotRow{Hotspot: h, Burden: report.Burden(shown, i)}
		for _, step := range h.Advice.Steps {
			row.Steps = append(row.Steps, emphasize(step, h.Paths, nil))
		}
		l.Rows = append(l.Rows, row)
		if h.Who().String() != shown[0].Who().String() {
			l.ShowsController = true
		}
	}
	return l
}
