package http

import (
	"time"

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

// at names an instant, as "ago" would be read from the reader's clock.
func (s *Saved) at(t time.Time) string {
	switch {
	case t.IsZero():
		return "at an unknown time"
	case s.From.Format(time.DateOnly) == s.To.Format(time.DateOnly):
		return "at " + t.UTC().Format(time.TimeOnly)
	default:
		return "at " + t.UTC().Format(time.DateTime)
	}
}

// period names what a chart, which holds an hour, shows of the input.
func (s *Saved) period() string {
	if s.To.Sub(s.From) > time.Hour {
		return "in the input's last hour"
	}
	return "in the input"
}
