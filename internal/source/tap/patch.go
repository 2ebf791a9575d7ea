package tap

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
)

// awaited is a write that named no version, and so may have followed one that the watch has not brought yet.
type awaited struct {
	resource *resourceState
	version  uint64
	sent     time.Time
}

// patch is a write that named no version, beside the last version that was seen before its answer.
type patch struct {
	model.Update
	controller    string
	before, after []fieldpath.Entry
	// sent is a time by the server's clock, as managedFields spell it, that is surely before the request.
	sent string
}

// patchOf is false for any other request, and for an answer that is no news.
func (a *analysis) patchOf(q *request.Request, date string) (patch, bool) {
	if q.BasedOn != "" || q.JSON == "" || q.Created || q.Gone || q.Verb == "delete" || q.Subresource == "scale" {
		return patch{}, false
	}
	p := patch{Update: model.Update{Event: q.Event}, controller: q.By.Controller}
	p.By = nil
	if p.OldResourceVersion, p.OldJSON = a.sequencer.Latest(q.Object); p.OldJSON == "" || !model.IsOlder(p.OldResourceVersion, q.ResourceVersion) {
		return patch{}, false
	}
	answered, dateErr := http.ParseTime(date)
	before, oldErr := rawjson.Parse(p.OldJSON)
	after, newErr := new(rawjson.Doc).ParseLike(q.JSON, before)
	// Both times are cut to the second.
	p.sent = answered.Add(-q.Time.Sub(q.Received) - 2*time.Second).UTC().Format(time.RFC3339)
	p.before, p.after = fieldpath.Entries(before), fieldpath.Entries(after)
	return p, errors.Join(dateErr, oldErr, newErr) == nil
}

// isOvertaken reports whether all that is new in the answer is the work of another party, who wrote
// while the patch was under way. Its entry in managedFields must be that recent: a mutating
// webhook also changes fields that others own, and such a write is the controller's.
func (a *analysis) isOvertaken(p *patch) bool {
	isRecent := func(e fieldpath.Entry) bool { return e.Manager != p.controller && e.Time >= p.sent }
	if !slices.ContainsFunc(p.after, isRecent) {
		return false
	}
	w := a.opts.Sink.Describe(p.Update)
	return w != nil && w.Evidence == model.ByManagedFields &&
		slices.ContainsFunc(p.after, func(e fieldpath.Entry) bool { return isRecent(e) && e.Manager == w.Controller })
}

// leftNoTrace proves a patch dropped although others have written unseen. Had it set a field, its manager's entry
// would have a new time. A removal and a reorder leave that time alone, so the answer must show neither.
func (a *analysis) leftNoTrace(p *patch) bool {
	moved := attribute.Moved(p.before, p.after)
	if len(moved) == 0 || slices.Contains(moved, p.controller) ||
		slices.ContainsFunc(p.after, func(e fieldpath.Entry) bool { return e.Manager == p.controller && e.Time >= p.sent }) ||
		!slices.ContainsFunc(p.after, func(e fieldpath.Entry) bool { return e.Manager == p.controller }) {
		return false
	}
	w := a.opts.Sink.Describe(p.Update)
	return w != nil && w.Evidence == model.ByManagedFields && w.Controller != p.controller && w.ChangesOmitted == 0 &&
		!slices.ContainsFunc(w.Changes, func(c model.Change) bool { return c.New == nil || c.Cause == model.Reorder })
}

// decide fills in the verdict. Unless a watch brings every version, others may have written since the last one seen.
func (a *analysis) decide(q *request.Request, date string, isWatched bool) {
	a.verdict = verdict{}
	p, isPatch := a.patchOf(q, date)
	switch isOvertaken := isPatch && a.isOvertaken(&p); {
	case isOvertaken && a.version(versionOf(q.Event)).sighted:
		// The other party's write is all that lies between.
		a.verdict.Dropped(q.Event)
	case isPatch && !isWatched && a.leftNoTrace(&p):
		a.found(sighting{Event: p.Event})
		a.verdict.Dropped(q.Event)
	case isOvertaken:
		a.sequencer.Saw(q.Event)
	default:
		a.sequencer.Add(q)
		a.sequencer.Flush()
	}
	if u := a.verdict.updated; u != nil && isPatch && !isWatched {
		// A patch that puts back what another has changed erases the other's entry, and looks as if it had changed nothing.
		if w := a.opts.Sink.Describe(*u); w != nil && w.Cause == model.Bookkeeping {
			a.verdict.updated = nil
		}
	}
}
