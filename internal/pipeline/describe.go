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
			w.Class = result.Class
			w.Cause = result.Cause
			if u.By == nil {
				writer := attribute.Write(before, after, result.Changes)
				w.Controller = model.Sanitize(writer.Controller)
				w.Evidence = writer.Evidence
			}
			// Masking comes first, as it also takes credentials out of the paths.
			values := p.mask(before, after, result.Changes)
			w.Changes = present(result.Changes, formatPaths(result.Changes), values)
			w.ChangesOmitted = result.Omitted
		})
	})
	return w
}
