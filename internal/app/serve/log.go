package serve

import (
	"strings"

	"github.com/rs/zerolog"

	"churn-exporter/internal/model"
)

// logFinding keeps text from the cluster in fields, which the text format quotes, and out of the message.
func logFinding(log zerolog.Logger, f model.Finding) {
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
	log.WithLevel(level).Str("id", f.ID).Str("pattern", string(f.Pattern)).
		Str("severity", string(f.Severity)).Str("harm", string(f.Harm)).Str("drive", string(f.Drive)).
		Str("resource", model.Qualified(f.Group, f.Resource)).Str("namespace", f.Namespace).
		Str("controllers", strings.Join(f.Controllers, ",")).Str("summary", f.Summary).Msg(message)
}
