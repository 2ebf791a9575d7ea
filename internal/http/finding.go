package http

import (
	"fmt"
	"net/http"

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
}

func newFindingList(p *page, all []model.Finding, limit int) findingList {
	shown, more := firstOf(all, limit)
	l := findingList{page: p, Total: len(all), More: more}
	for i := range shown {
		l.Rows = append(l.Rows, findingRow{&shown[i], emphasize(shown[i].Summary, &shown[i])})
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
	// Entry is the `expected:` entry that would accept the finding.
	Entry string
	// MoreObjects counts the objects that the examples leave out.
	MoreObjects int
}

func (findingPage) template() string { return "finding.html" }

// party is a controller of a finding, and its latest write if a sample holds one.
type party struct {
	Name   string
	Latest *model.Write
}

func (s *server) finding(p *page, r *http.Request) view {
	id := chi.URLParam(r, "id")
	f, ok := s.State.Finding(id)
	if !ok {
		return s.unknownFinding(p, fmt.Sprintf("%.64q", id))
	}
	p.Title = f.Summary
	v := findingPage{
		page: p, Finding: findingRow{&f, emphasize(f.Summary, &f)}, Timeline: newTimeline(f.Timeline),
		Markdown: report.FindingMarkdown(&f, s.Version), MoreObjects: f.Objects - len(f.Examples),
	}
	v.Entry = f.ExpectedEntry
	for _, step := range f.Advice.Steps {
		v.Steps = append(v.Steps, emphasize(step, &model.Finding{Paths: f.Paths}))
	}
	for _, name := range f.Controllers {
		who := party{Name: name}
		for _, w := range f.Samples {
			if w.Controller == name {
				who.Latest = w
			}
		}
		v.Parties = append(v.Parties, who)
	}
	for _, w := range report.Examples(&f) {
		v.Samples = append(v.Samples, newWriteView(p, w, ownChangesFirst(&f, w)))
	}
	return v
}

func ownChangesFirst(f *model.Finding, w *model.Write) []model.Change {
	var own, others []model.Change
	for _, c := range w.Changes {
		if f.Concerns(c.Path) {
			own = append(own, c)
		} else {
			others = append(others, c)
		}
	}
	return append(own, others...)
}
