package http

import (
	"churn-exporter/internal/view/report"
)

// Saved describes the input of analyze. Pages about it stand still, at its end.
type Saved struct {
	report.Covered
	Notes []string
}

// savedPage takes the place of Coverage, as nothing is watched.
type savedPage struct{ *page }

func (savedPage) template() string { return "saved.html" }

// period names the time that the input covers.
func (s *Saved) period() string {
	const layout = "2006-01-02 15:04"
	if s.From.IsZero() {
		return "in the input"
	}
	return "from " + s.From.UTC().Format(layout) + " to " + s.To.UTC().Format(layout) + " UTC"
}
