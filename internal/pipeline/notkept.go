package pipeline

import (
	"encoding/json"
	"strings"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/classify/redact"
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

const oldNotKept = `"(the old value was not kept)"`

func isNotKept(c classify.Change) bool { return strings.HasPrefix(c.Old.Raw(), model.NotKeptPrefix) }

// withoutOld gives the values of a change whose old value was only a digest. The new one
// is masked, since the old one alone might have told that it is a credential.
func (p *Pipeline) withoutOld(c classify.Change) redact.Values {
	if p.showValues || !c.New.Exists() {
		return redact.Values{New: c.New.Raw()}
	}
	return redact.Values{New: `"` + model.Dots + `"`, Masked: true}
}

// uncompared counts a stored write whose old version was given up. It may have changed anything, so it is
// real, and no sign of a loop. managedFields name a writer only by how they changed, so they give suspects alone.
func (p *Pipeline) uncompared(u model.Update) {
	p.parsed(u.JSON, rawjson.Value{}, func(after fieldpath.Version) {
		w := newWrite(u.Event, after)
		w.Class, w.Cause, w.Bytes = model.Real, model.Changed, len(u.JSON)
		w.Changes = []model.Change{{
			Path: ".", Class: w.Class, Cause: w.Cause, OldNotKept: true,
			Old: json.RawMessage(oldNotKept), New: json.RawMessage(`"(not compared)"`),
		}}
		if u.By == nil {
			w.Suspects = keepAll(attribute.Moved(nil, after.Entries))
		}
		p.counter.Write(w)
		op := operation.New(operation.Unclassified, w.Time, &w.Object, operation.NewParty(w.Controller, "", w.User), w.Owner, after)
		op.Write, op.Bytes = w, w.Bytes
		p.state.observe(op)
	})
}
