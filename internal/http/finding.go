package http

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/go-chi/chi/v5"

	"churn-exporter/internal/model"
	"churn-exporter/internal/view/report"
)

type findingList struct {
	*page
	Rows        []findingRow
	Total, More int
}

type findingRow struct {
	*model.Finding
	Sentence []phrase
	// RatePeriod says what time WritesPerMinute stands for.
	RatePeriod string
}

func newFindingRow(p *page, f *model.Finding) findingRow {
	row := findingRow{Finding: f, Sentence: emphasize(f.Summary, f.Paths, culprits(f))}
	for i, part := range row.Sentence {
		for _, id := range f.Identities {
			if part.IsName && id.Controller == part.Text {
				row.Sentence[i].Identities = append(row.Sentence[i].Identities, id)
			}
		}
	}
	switch {
	case f.Unobserved:
		row.RatePeriod = "when last seen"
	case f.Remaining != nil:
		row.RatePeriod = "at its peak"
	case !f.Open || p.Saved != nil:
		row.RatePeriod = "while it ran"
	default:
		row.RatePeriod = "now"
	}
	return row
}

func newFindingList(p *page, all []model.Finding, limit int) findingList {
	shown, more := firstOf(all, limit)
	l := findingList{page: p, Total: len(all), More: more}
	for i := range shown {
		l.Rows = append(l.Rows, newFindingRow(p, &shown[i]))
	}
	return l
}

type findingPage struct {
	*page
	Finding  findingRow
	Steps    [][]phrase
	Samples  []writeView
	Parties  []party
	Timeline *timeline
	Markdown string
	// MoreObjects counts the objects that the examples leave out.
	MoreObjects int
}

func (findingPage) template() string { return "finding.html" }

// party is a controller of a finding, and its latest write if a sample holds one.
type party struct {
	Name      string
	Latest    *model.Write
	IsCulprit bool
}

func (s *server) finding(p *page, r *http.Request) view {
	id := chi.URLParam(r, "id")
	f, ok := s.State.Finding(id)
	if !ok {
		return s.unknownFinding(p, fmt.Sprintf("%.64q", id))
	}
	p.Title = f.Summary
	v := findingPage{
		page: p, Finding: newFindingRow(p, &f), Timeline: newTimeline(f.Timeline),
		Markdown: report.FindingMarkdown(&f, s.Version), MoreObjects: f.Objects - len(f.Examples),
	}
	for _, step := range f.Advice.Steps {
		v.Steps = append(v.Steps, emphasize(step, f.Paths, nil))
	}
	for _, name := range f.Controllers {
		v.Parties = append(v.Parties, party{Name: name, Latest: report.LatestBy(&f, name), IsCulprit: slices.Contains(culprits(&f), name)})
	}
	for _, w := range report.Examples(&f) {
		v.Samples = append(v.Samples, newWriteView(p, w, changesFirst(w, f.Concerns)))
	}
	return v
}
