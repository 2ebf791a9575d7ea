package tap

import (
	"net/http"
	"slices"
	"time"

	"churn-exporter/internal/fieldset"
	"churn-exporter/internal/latest"
	"churn-exporter/internal/rawjson"
	"churn-exporter/internal/record"
	"churn-exporter/internal/request"
)

// awaited is a write that named no version, and so may have followed one that the watch has not brought yet.
type awaited struct {
	resource *resourceState
	version  uint64
	sent     time.Time
}

// isOvertaken reports whether all that is new in the answer to a patch is the work of another party, who wrote
// while the patch was under way. Its entry in managedFields must be that recent by the server's clock: a
// mutating webhook also changes fields that others own, and such a write is the controller's.
func (a *analysis) isOvertaken(q *request.Request, date string) bool {
	if q.BasedOn != "" || q.JSON == "" || q.Created || q.Gone || q.Verb == "delete" || q.Subresource == "scale" {
		return false
	}
	u := record.Update{Event: q.Event}
	u.By = nil
	if u.OldResourceVersion, u.OldJSON = a.sequencer.Latest(q.Object); u.OldJSON == "" || !latest.IsOlder(u.OldResourceVersion, q.ResourceVersion) {
		return false
	}
	answered, dateErr := http.ParseTime(date)
	object, parseErr := rawjson.Parse(q.JSON)
	if dateErr != nil || parseErr != nil {
		return false
	}
	// Both times are cut to the second.
	since := answered.Add(-q.Time.Sub(q.Received) - 2*time.Second).UTC().Format(time.RFC3339)
	recent := slices.DeleteFunc(fieldset.Entries(object), func(e fieldset.Entry) bool { return e.Manager == q.By.Controller || e.Time < since })
	if len(recent) == 0 {
		return false
	}
	w := a.opts.Sink.Describe(u)
	return w != nil && w.Evidence == record.ByManagedFields && slices.ContainsFunc(recent, func(e fieldset.Entry) bool { return e.Manager == w.Controller })
}
