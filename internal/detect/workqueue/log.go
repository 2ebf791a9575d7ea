// Package workqueue says why a controller is busy. It keeps the last few minutes of the events that
// the controller was sent, the requests that it made, and the counters of its workqueues. From them
// it tells which requests followed each stream of events (next.go), which events caused each
// queue's adds (fit.go, queue.go), and which streams wake the controller for nothing (storm.go).
package workqueue

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/model"
)

const (
	// window is how far back the figures reach, unless one of the limits below is met sooner.
	window      = 5 * time.Minute
	maxEvents   = 50_000
	maxRequests = 50_000
	maxStreams  = 1_000
)

// Log holds the recent events, requests and scrapes. It is safe for concurrent use.
type Log struct {
	// tapped is true if the events are known to have been sent to the controller, and its requests are seen.
	tapped bool
	shed   func()

	mu sync.Mutex
	// since is the time from which nothing has been evicted.
	since     time.Time
	streams   map[streamKey]*streamInfo
	events    []event
	requests  []request
	intervals []interval

	// lastStorms holds the storms that were last measured from readable metrics. Only Analyze uses it.
	lastStorms map[*streamInfo]model.Repetition
}

// streamKey is what the events of one stream have in common. It leaves out the class, because
// the write that adds a timestamp has a different class from those that then update it.
type streamKey struct {
	delivery        model.DeliveryType
	group, resource string
	watcher, writer string
	own             bool
	paths           string
}

// streamInfo describes a stream. Only lastEvent changes.
type streamInfo struct {
	model.Wake
	lastEvent time.Time
}

type event struct {
	at              time.Time
	stream          *streamInfo
	namespace, name string
	family          string
	classification
}

type classification struct {
	class model.Class
	cause model.Cause
}

type request struct {
	at      time.Time
	outcome model.Outcome
	// isEvent marks a request about a Kubernetes Event.
	isEvent         bool
	family          string
	namespace, name string
}

// New returns a log that begins now. It calls shed for each event of a new stream that there is no room for.
func New(now time.Time, tapped bool, shed func()) *Log {
	return &Log{tapped: tapped, shed: shed, since: now, streams: map[streamKey]*streamInfo{}}
}

// family returns the same uid for an object and those that it owns, since an event on any of them reconciles the owner.
func family(o model.Object, e model.Effect) string { return cmp.Or(e.OwnerUID, o.UID) }

// Delivered records an event.
func (l *Log) Delivered(d model.Delivery) {
	paths := generalPaths(d.Paths)
	key := streamKey{
		delivery: d.Type,
		group:    d.Group,
		resource: d.Resource,
		watcher:  d.Watcher,
		writer:   d.Writer,
		own:      d.Own,
		paths:    strings.Join(paths, "\x00"),
	}
	if d.Type == model.DeliveredList {
		// All lists are one stream, because a controller starts once, when the last of its caches is full.
		key = streamKey{delivery: d.Type}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	info := l.streams[key]
	if info == nil {
		if len(l.streams) >= maxStreams {
			l.shed()
			return
		}
		info = &streamInfo{Wake: model.Wake{
			Type:     d.Type,
			Group:    d.Group,
			Resource: d.Resource,
			Kind:     d.Kind,
			Watcher:  d.Watcher,
			Writer:   d.Writer,
			Own:      d.Own,
			Effect:   model.Effect{Paths: paths},
		}}
		l.streams[key] = info
	}
	info.lastEvent = d.Time
	l.events = append(l.events, event{
		at:             d.Time,
		stream:         info,
		namespace:      d.Namespace,
		name:           d.Name,
		family:         family(d.Object, d.Effect),
		classification: classification{d.Class, d.Cause},
	})
	if len(l.events) > maxEvents {
		l.evict(l.events[maxEvents/10].at)
	}
}

// generalPaths counts the items of a list as one field. Otherwise each item would start a stream of its own.
func generalPaths(paths []string) []string {
	general := make([]string, 0, len(paths))
	for _, path := range paths {
		general = append(general, fieldpath.AnyItem(path))
	}
	slices.Sort(general)
	return slices.Compact(general)
}

// Request records one of the controller's writes or uncached reads.
func (l *Log) Request(r model.Request) {
	isWriteOrRead := r.Outcome.IsWrite() || r.Outcome == model.Read
	if r.Election || !isWriteOrRead {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests = append(l.requests, request{
		at:        r.Time,
		outcome:   r.Outcome,
		isEvent:   r.IsEvent(),
		family:    family(r.Object, r.Effect),
		namespace: r.Namespace,
		name:      r.Name,
	})
	if len(l.requests) > maxRequests {
		l.evict(l.requests[maxRequests/10].at)
	}
}

// evict removes events, requests and intervals up to the same time, so that they stay comparable. The caller holds mu.
func (l *Log) evict(until time.Time) {
	if until.After(l.since) {
		l.since = until
	}
	l.events = slices.DeleteFunc(l.events, func(e event) bool { return !e.at.After(until) })
	l.requests = slices.DeleteFunc(l.requests, func(r request) bool { return !r.at.After(until) })
	l.intervals = slices.DeleteFunc(l.intervals, func(i interval) bool { return !i.start.After(until) })
	maps.DeleteFunc(l.streams, func(_ streamKey, info *streamInfo) bool { return !info.lastEvent.After(until) })
}
