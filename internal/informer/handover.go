package informer

import (
	"slices"
	"sync/atomic"
	"time"
)

const (
	handoverTTL        = 10 * time.Minute
	maxHandovers       = 1000
	maxHandoverObjects = 100_000
)

// isBrieflyMissing reports whether r should be kept although discovery does not list it. An API
// server that has just started leaves out CRDs for a moment, while it already serves them.
func (r *watched) isBrieflyMissing(served []resource, now time.Time) bool {
	isServed := slices.ContainsFunc(served, func(s resource) bool { return s.GroupVersionResource == r.resource.GroupVersionResource })
	if isServed {
		r.missingSince = time.Time{}
		return false
	}
	if r.missingSince.IsZero() {
		r.missingSince = now
	}
	isNotFound := slices.ContainsFunc(r.informers, func(f *informer) bool { return f.health.isNotFound() })
	return !isNotFound && now.Sub(r.missingSince) < r.timing.Missing
}

// handover is what a stopped watch passes to the next watch of the same resource, so that changes in between are counted as gaps.
type handover struct {
	gaps *atomic.Uint64
	// versions holds informer.versions for each informer's namespace.
	versions map[string]map[string]string
	objects  int
	stopped  time.Time
}

// retire stops r, and returns what its next watch needs.
func (r *watched) retire() *handover {
	r.stop()
	h := &handover{gaps: r.gaps, versions: map[string]map[string]string{}, stopped: time.Now()}
	for _, f := range r.informers {
		h.versions[f.namespace] = f.versions()
		h.objects += len(h.versions[f.namespace])
	}
	return h
}

// handovers holds, by name, the handovers of resources that have left discovery and may come back.
type handovers map[string]*handover

func (all handovers) add(name string, h *handover) {
	if len(all) >= maxHandovers {
		return
	}
	total := h.objects
	for _, other := range all {
		total += other.objects
	}
	if total > maxHandoverObjects {
		// Forget the versions. Every object that comes back then counts as a gap, which overcounts but hides nothing.
		for namespace, versions := range h.versions {
			if versions != nil {
				h.versions[namespace] = map[string]string{}
			}
		}
		h.objects = 0
	}
	all[name] = h
}

// take returns nil for a resource that has not been seen lately.
func (all handovers) take(name string) *handover {
	h := all[name]
	delete(all, name)
	return h
}

func (all handovers) expire(now time.Time) {
	for name, h := range all {
		if now.Sub(h.stopped) > handoverTTL {
			delete(all, name)
		}
	}
}
