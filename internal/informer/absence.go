package informer

import (
	"slices"
	"sync/atomic"
	"time"
)

const (
	departureTime      = 10 * time.Minute
	maxDepartures      = 1000
	maxDepartedObjects = 100_000
)

// lingers reports whether r should be kept although discovery does not list it. An API
// server that has just started leaves out CRDs for a moment, while it already serves them.
func (r *watched) lingers(served []resource, now time.Time) bool {
	if slices.ContainsFunc(served, func(s resource) bool { return s.GroupVersionResource == r.resource.GroupVersionResource }) {
		r.missingSince = time.Time{}
		return false
	}
	if r.missingSince.IsZero() {
		r.missingSince = now
	}
	return now.Sub(r.missingSince) < r.timing.Missing && !slices.ContainsFunc(r.informers, func(f *informer) bool { return f.health.isNotFound() })
}

// handover is what a stopped resource leaves to its successor, which counts gaps against it.
type handover struct {
	gaps *atomic.Uint64
	// versions holds informer.versions for each informer's namespace.
	versions map[string]map[string]string
	objects  int
	left     time.Time
}

// retire stops r.
func (r *watched) retire() *handover {
	r.stop()
	l := &handover{gaps: r.gaps, versions: map[string]map[string]string{}, left: time.Now()}
	for _, f := range r.informers {
		l.versions[f.namespace] = f.versions()
		l.objects += len(l.versions[f.namespace])
	}
	return l
}

// departures holds the legacies of resources that may come back, by name.
type departures map[string]*handover

func (d departures) add(name string, l *handover) {
	if len(d) >= maxDepartures {
		return
	}
	held := l.objects
	for _, other := range d {
		held += other.objects
	}
	if held > maxDepartedObjects {
		// With nothing to compare, each object that comes back is a gap: too many is better than none.
		for namespace, versions := range l.versions {
			if versions != nil {
				l.versions[namespace] = map[string]string{}
			}
		}
		l.objects = 0
	}
	d[name] = l
}

// take returns nil for a resource that has not been seen lately.
func (d departures) take(name string) *handover {
	l := d[name]
	delete(d, name)
	return l
}

func (d departures) expire(now time.Time) {
	for name, l := range d {
		if now.Sub(l.left) > departureTime {
			delete(d, name)
		}
	}
}
