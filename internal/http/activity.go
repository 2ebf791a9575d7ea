package http

import "churn-exporter/internal/model"

// activity is the chart of a period's writes, with their totals and the programs that made them.
type activity struct {
	*page
	model.Tally
	Chart chart
	// Period is the time that the totals cover.
	Period       string
	Programs     []programRow
	MorePrograms int
}

type programRow struct {
	Identity model.Identity
	model.Tally
	Sparkline sparkline
}

func (s *server) activity(p *page, filter model.Filter) activity {
	// Each program has a sparkline of 240 points.
	const mostPrograms = 200
	counts := s.State.Activity(filter, p.Now, min(p.rows(20), mostPrograms))
	w := newWindow(counts, s.seenSince(), p.Now, s.Saved != nil)
	v := activity{page: p, Tally: counts.Total, Chart: w.chart(&counts.Series), MorePrograms: counts.MoreControllers}
	switch {
	case s.Saved != nil:
		v.Period = s.Saved.period()
	case w.since.After(counts.Start):
		v.Period = "in the last " + duration(p.Now.Sub(w.since))
	default:
		v.Period = "in the last hour"
	}
	for i := range counts.Controllers {
		c := &counts.Controllers[i]
		v.Programs = append(v.Programs, programRow{Identity: c.Identity, Tally: c.Total, Sparkline: w.sparkline(&c.Series)})
	}
	return v
}
