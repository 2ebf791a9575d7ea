package pipeline

import (
	"churn-exporter/internal/attribute"
	"churn-exporter/internal/classify"
	"churn-exporter/internal/fieldset"
	"churn-exporter/internal/rawjson"
	"churn-exporter/internal/record"
)

// Describe classifies and attributes a stored write, and counts nothing. It is nil for an object past the limits.
func (p *Pipeline) Describe(u record.Update) (w *record.Write) {
	p.parsed(u.OldJSON, rawjson.Value{}, func(before fieldset.Version) {
		p.parsed(u.JSON, before.Object, func(after fieldset.Version) {
			result := classify.Compare(u.Object, before, after)
			w = newWrite(u.Event, after)
			w.Class, w.Cause = result.Class, result.Cause
			if u.By == nil {
				writer := attribute.Write(before, after, result.Changes)
				w.Controller, w.Evidence = keep(writer.Controller), writer.Evidence
			}
			// Masking comes first, as it also takes credentials out of the paths.
			values := p.mask(before, after, result.Changes)
			w.Changes = present(result.Changes, spell(result.Changes), values)
		})
	})
	return w
}
