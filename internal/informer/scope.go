package informer

import (
	"slices"
	"strings"

	"churn-exporter/internal/model"
)

// Selects reports whether the options let a namespace be watched.
func (w *Watcher) Selects(namespace string) bool {
	return !w.filter.excludesNamespace(namespace) && (len(w.filter.namespaces) == 0 || slices.Contains(w.filter.namespaces, namespace))
}

// NarrowsResources reports whether the options name or exclude any resources.
func (w *Watcher) NarrowsResources() bool {
	return len(w.filter.resources)+len(w.filter.excludedResources) > 0
}

// Resolve returns the qualified names of the watched resources that kubectl would take a name for.
func (w *Watcher) Resolve(name string) []string {
	w.mu.RLock()
	served := make([]resource, 0, len(w.resources))
	for _, r := range w.resources {
		served = append(served, *r.resource)
	}
	w.mu.RUnlock()
	matches, _ := resolve(strings.ToLower(name), served)
	names := make([]string, len(matches))
	for i, r := range matches {
		names[i] = model.Qualified(r.Group, r.Resource)
	}
	return names
}
