package pipeline

import (
	"churn-exporter/internal/attribute"
	"churn-exporter/internal/classify"
	"churn-exporter/internal/fieldset"
	"churn-exporter/internal/rawjson"
	"churn-exporter/internal/record"
)

// Describe classifies and attributes a stored write, without counting it. An object past the limits is shed, and gives nil.
func (p *Pipeline) Describe(u record.Update) (w *record.Write) {
	p.parsed(u.OldJSON, rawjson.Value{}, func(before fieldset.Version) {
		p.parsed(u.JSON, before.Object, func(after fieldset.Version) {
			result := classify.Compare(u.Object, before, after)
			w = newWrite(u.Event, after)
			w.Class, w.Cause = result.Class, result.Cause
			if u.By == nil {
				writer := attribute.Write(before, after, result.Changes)
				w.Controller, w.Evidence = record.Keep(writer.Controller), writer.Evidence
			}
			// Masking comes first, as it also takes credentials out of the paths.
			values := p.mask(before, after, result.Changes)
			w.Changes, w.ChangesOmitted = present(result.Changes, spell(result.Changes), values), result.Omitted
		})
	})
	return w
}
