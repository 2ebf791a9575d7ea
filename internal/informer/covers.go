package informer

import "churn-exporter/internal/record"

// Covers reports whether a write to o now would be seen.
func (w *Watcher) Covers(o record.Object) bool {
	f := w.feedOf(o)
	if f == nil || o.Namespace != "" && w.filter.excludesNamespace(o.Namespace) {
		return false
	}
	state, _ := f.health.current()
	return state == record.Watching
}
