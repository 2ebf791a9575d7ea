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

// judge decides what became of a write. It adds to request's rules for a patch,
// which names no version: others may have written since the last version that was seen.
func (a *analysis) judge(w heldWrite) request.Result {
	p, isPatch := a.patchOf(w)
	if !isPatch {
		return a.objects.Judge(w.Request)
	}
	unclassified := request.Result{Request: w.Request, Outcome: request.Unclassified}
	isWatched := w.resource.isWatched

	switch isOvertaken := a.isOvertaken(&p); {
	case isOvertaken && a.version(versionOf(w.Event)).watched:
		// The watch shows that the other party's write is all that lies between.
		return w.AsDropped()
	case !isWatched && a.leftNoTrace(&p):
		a.learnFromRead(seenObject{Event: p.Event})
		return w.AsDropped()
	case isOvertaken:
		a.objects.Observe(w.Event)
		return unclassified
	}
	result := a.objects.Judge(w.Request)
	if isWatched {
		return result
	}
	// A patch that puts back what another party has changed erases that party's entry, and looks as if it had changed nothing.
	described := a.describe(result)
	if described != nil && described.Cause == model.Bookkeeping {
		return unclassified
	}
	return result
}

// patch is a write that named no version, beside the last version that was seen before its response.
type patch struct {
	// Update has no requester, so that it is attributed by managedFields.
	model.Update
	manager       string
	before, after []fieldpath.Entry
	// notBefore is a time that is surely before the request, by the server's clock and in the format of managedFields.
	notBefore string
}

// patchOf returns false for any other write, and unless the response is newer than a known version.
func (a *analysis) patchOf(w heldWrite) (patch, bool) {
	isUpdate := !w.Created && !w.Gone && w.Verb != "delete"
	if !isUpdate || w.BasedOn != "" || w.JSON == "" || w.Subresource == "scale" {
		return patch{}, false
	}
	update := a.objects.UpdateTo(w.Event)
	if update.OldJSON == "" || !model.IsOlder(update.OldResourceVersion, w.ResourceVersion) {
		return patch{}, false
	}
	answered, dateErr := http.ParseTime(w.date)
	before, oldErr := rawjson.Parse(update.OldJSON)
	after, newErr := new(rawjson.Doc).ParseLike(w.JSON, before)
	if errors.Join(dateErr, oldErr, newErr) != nil {
		return patch{}, false
	}
	// The Date header and managedFields are both cut to the second.
	const rounding = 2 * time.Second
	p := patch{
		Update:    update,
		manager:   w.Manager,
		before:    fieldpath.Entries(before),
		after:     fieldpath.Entries(after),
		notBefore: answered.Add(-w.Time.Sub(w.Received) - rounding).UTC().Format(time.RFC3339),
	}
	p.By = nil
	return p, true
}

// recentManagers returns the managers whose entries may have been written while the patch was under way.
func (p *patch) recentManagers() (managers []string) {
	for _, e := range p.after {
		if e.Time >= p.notBefore {
			managers = append(managers, e.Manager)
		}
	}
	return managers
}

// isOvertaken reports whether all that is new in the response is the work of another party, who wrote
// while the patch was under way. Its entry in managedFields must be that recent: a mutating
// webhook also changes fields that others own, and such a write is the controller's.
func (a *analysis) isOvertaken(p *patch) bool {
	others := slices.DeleteFunc(p.recentManagers(), func(manager string) bool { return manager == p.manager })
	if len(others) == 0 {
		return false
	}
	w := a.opts.Sink.Describe(p.Update)
	return w != nil && w.Evidence == model.ByManagedFields && slices.Contains(others, w.Controller)
}

// leftNoTrace proves that a patch was dropped although others have written unseen. Had it set a field, its manager's
// entry would have a new time. A removal and a reorder leave that time alone, so the response must show neither.
func (a *analysis) leftNoTrace(p *patch) bool {
	moved := attribute.Moved(p.before, p.after)
	onlyOthersMoved := len(moved) > 0 && !slices.Contains(moved, p.manager)
	hasEntry := slices.ContainsFunc(p.after, func(e fieldpath.Entry) bool { return e.Manager == p.manager })
	if !onlyOthersMoved || !hasEntry || slices.Contains(p.recentManagers(), p.manager) {
		return false
	}
	w := a.opts.Sink.Describe(p.Update)
	if w == nil || w.Evidence != model.ByManagedFields || w.Controller == p.manager || w.ChangesOmitted > 0 {
		return false
	}
	isRemovalOrReorder := func(c model.Change) bool { return c.New == nil || c.Cause == model.Reorder }
	return !slices.ContainsFunc(w.Changes, isRemovalOrReorder)
}
