package pipeline

import (
	"encoding/json"

	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// uncompared counts a stored write whose old version is unknown. It is no evidence for a loop or against one.
// managedFields name a writer only by how they changed, so here they give only suspects.
func (p *Pipeline) uncompared(u model.Update) {
	p.parsed(u.JSON, rawjson.Value{}, func(after fieldpath.Version) {
		w := newWrite(u.Event, after)
		w.Class = model.Real
		w.Cause = model.Uncompared
		w.Bytes = len(u.JSON)
		w.Changes = []model.Change{{
			Path: ".", Class: w.Class, Cause: w.Cause, OldNotKept: true,
			Old: json.RawMessage(`"(the old value was not kept)"`), New: json.RawMessage(`"(not compared)"`),
		}}
		if u.By == nil {
			w.Suspects = sanitizeAll(attribute.Moved(nil, after.Entries))
		}
		p.findManager(w, u.By, attribute.Writer{}, after)
		op := p.operationOf(operation.Unclassified, u.Event, w, "", after)
		p.counter.Write(w)
		p.submit(op)
	})
}
