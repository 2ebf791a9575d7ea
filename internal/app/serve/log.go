package serve

import (
	"strings"
	"sync/atomic"

	"github.com/rs/zerolog"

	"churn-exporter/internal/model"
	"churn-exporter/internal/view/report"
)

// findingLog logs each change of a finding, with the evidence, which would otherwise end with the process.
type findingLog struct {
	log zerolog.Logger
	// hasValues is true if findings hold unmasked values, which must stay out of a log.
	hasValues bool
	// isPaused is true while the past is read. What opened and cleared in it is no news.
	isPaused atomic.Bool
}

func newFindingLog(log zerolog.Logger, opts Options) *findingLog {
	l := &findingLog{log: log, hasValues: opts.ShowValues}
	l.isPaused.Store(opts.Sources.Past.LookBack > 0)
	return l
}

// resume logs the findings that the past has left open.
func (l *findingLog) resume(open []model.Finding) {
	l.isPaused.Store(false)
	for _, f := range open {
		l.changed(f)
	}
}

// changed keeps text from the cluster in fields, which the text format quotes, and out of the message.
func (l *findingLog) changed(f model.Finding) {
	if l.isPaused.Load() {
		return
	}
	level := zerolog.InfoLevel
	message := "finding opened"
	switch {
	case f.Accepted != nil && f.Open:
		message = "loop accepted"
	case f.Accepted != nil:
		message = "accepted loop ended"
	case !f.Open:
		message = "finding cleared"
	case f.Unobserved:
		level = zerolog.WarnLevel
		message = "finding unobserved"
	case f.ObservedAgain:
		message = "finding observed again"
	case f.Severity == model.Warning:
		level = zerolog.WarnLevel
	}
	line := l.log.WithLevel(level).Str("id", f.ID).Str("pattern", string(f.Pattern)).
		Str("severity", string(f.Severity)).Str("harm", string(f.Harm)).Str("drive", string(f.Drive)).
		Str("resource", model.Qualified(f.Group, f.Resource)).Str("namespace", f.Namespace).
		Str("controllers", strings.Join(f.Controllers, ",")).Str("summary", f.Summary)
	if !l.hasValues {
		line.Interface("finding", f).Interface("writes", report.Examples(&f))
	}
	line.Msg(message)
}
