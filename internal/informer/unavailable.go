package informer

import (
	"slices"
	"strings"
)

// Unavailable returns the API versions, such as metrics.k8s.io/v1beta1, that have not answered
// discovery and may hold something that was asked for. Their resources are unknown, so Coverage has no row for them.
func (w *Watcher) Unavailable() []string {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return slices.Clone(w.unavailable)
}

// undiscovered picks those API versions from a catalog.
func (f *filter) undiscovered(c catalog, unmatched []string) []string {
	return slices.DeleteFunc(slices.Clone(c.unavailable), func(groupVersion string) bool {
		group, _, _ := strings.Cut(groupVersion, "/")
		takesAll := func(pattern string) bool { return globMatches(pattern, "*."+group) }
		isWanted := len(f.resources) == 0 || len(unmatched) > 0 || slices.ContainsFunc(f.resources, takesAll)
		isKnown := slices.ContainsFunc(c.resources, func(r resource) bool { return r.GroupVersion().String() == groupVersion })
		return isKnown || !isWanted || slices.ContainsFunc(f.excludedResources, takesAll)
	})
}
