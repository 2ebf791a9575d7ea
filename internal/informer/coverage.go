package informer

import (
	"cmp"
	"slices"

	"churn-exporter/internal/model"
)

// Ready reports whether discovery has worked and every resource found has been
// listed, has failed or has proved slow. Once true, it stays true.
func (w *Watcher) Ready() bool {
	if w.ready.Load() {
		return true
	}
	if w.past.Lists == NoLists {
		return !w.LookingBack()
	}
	w.mu.RLock()
	defer w.mu.RUnlock()
	if !w.discovered {
		return false
	}
	for _, r := range w.resources {
		if slices.ContainsFunc(r.informers, func(f *informer) bool { return f.health.delaysReadiness() || f.isFilling() }) {
			return false
		}
	}
	w.ready.Store(true)
	return true
}

// Err returns why the latest discovery failed, or nil.
func (w *Watcher) Err() error {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.err
}

// Unmatched returns the entries of Options.Resources that select nothing at present.
func (w *Watcher) Unmatched() []string {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return slices.Clone(w.unmatched)
}

// Coverage describes every resource, sorted by group and name.
func (w *Watcher) Coverage() []model.Coverage {
	w.mu.RLock()
	defer w.mu.RUnlock()
	all := make([]model.Coverage, 0, len(w.resources))
	for _, r := range w.resources {
		all = append(all, r.coverage())
	}
	slices.SortFunc(all, func(a, b model.Coverage) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource))
	})
	return all
}

func (r *watched) coverage() model.Coverage {
	c := model.Coverage{
		Group: r.resource.Group, Version: r.resource.Version, Resource: r.resource.Resource, Kind: r.resource.kind,
		Namespaced: r.resource.namespaced, ClusterWide: r.filter.clusterWide(r.resource),
		State: model.Watching, Gaps: r.gaps.Load(),
	}
	bestFirst := []model.State{model.Watching, model.Syncing, model.Forbidden, model.Failing}
	for _, f := range r.informers {
		state, reason := f.health.current()
		if slices.Index(bestFirst, state) > slices.Index(bestFirst, c.State) {
			c.State = state
			c.Reason = reason
		}
		if state == model.Forbidden && f.namespace != "" {
			c.DeniedIn = append(c.DeniedIn, f.namespace)
		}
		if since := f.since.Load(); since != nil && since.After(c.Since) {
			c.Since = *since
		}
		c.Evicted += int(f.evicted.Load())
		c.Objects += int(max(f.objects.Load(), 0))
	}
	return c
}

// Covers reports whether a write to o now would be seen.
func (w *Watcher) Covers(o model.Object) bool {
	f := w.informerOf(o)
	if f == nil || o.Namespace != "" && w.filter.excludesNamespace(o.Namespace) {
		return false
	}
	state, _ := f.health.current()
	return state == model.Watching
}

// Unavailable returns the API versions, such as metrics.k8s.io/v1beta1, that have not answered
// discovery and may hold something that was asked for. Their resources are unknown, so Coverage has no row for them.
func (w *Watcher) Unavailable() []string {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return slices.Clone(w.unavailable)
}
