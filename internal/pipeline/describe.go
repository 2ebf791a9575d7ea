package pipeline

import (
	"churn-exporter/internal/classify"
	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// Describe classifies and attributes a stored write, without counting it. An object past the limits is shed, and gives nil.
func (p *Pipeline) Describe(u model.Update) (w *model.Write) {
	p.parsed(u.OldJSON, rawjson.Value{}, func(before fieldpath.Version) {
		p.parsed(u.JSON, before.Object, func(after fieldpath.Version) {
			before.Time = u.OldTime
			after.Time = u.Time
			result := classify.Compare(u.Object, before, after)
			w = newWrite(u.Event, after)
			w.Class, w.Cause = result.Class, result.Cause
			if u.By == nil {
				writer := attribute.Write(before, after, result.Changes)
				w.Controller, w.Evidence = model.Sanitize(writer.Controller), writer.Evidence
			}
			// Masking comes first, as it also takes credentials out of the paths.
			values := p.mask(before, after, result.Changes)
			w.Changes, w.ChangesOmitted = present(result.Changes, formatPaths(result.Changes), values), result.Omitted
		})
	})
	return w
}
