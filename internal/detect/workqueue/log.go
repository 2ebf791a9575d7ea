// Package workqueue says why a controller is busy. It keeps a few minutes of three streams: the events that the
// controller was sent, the requests that it made, and the counters of its workqueues. From them it tells
// what followed each kind of event (next.go), and which events put how much on each queue (fit.go, queue.go).
package workqueue

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/model"
)

const (
	// window is how far back the figures reach, unless a bound is met sooner.
	window      = 5 * time.Minute
	maxEvents   = 50_000
	maxRequests = 50_000
	maxKinds    = 1_000
)

// Log is safe for concurrent use.
type Log struct {
	// tapped is true where the events are known to have been sent, and the requests are seen.
	tapped bool
	shed   func()

	mu sync.Mutex
	// since is when the streams begin to be whole.
	since     time.Time
	kinds     map[kindKey]*kind
	events    []event
	requests  []request
	intervals []interval
}

// kindKey is what the events of one model.Wake share. The class is no part of it: the write that first sets a stamp has another than the rest.
type kindKey struct {
	delivery                         model.DeliveryType
	group, resource, watcher, writer string
	own                              bool
	paths                            string
}

// kind is never changed once it is made, bar last.
type kind struct {
	model.Wake
	last time.Time
}

type event struct {
	at              time.Time
	kind            *kind
	namespace, name string
	family          string
	verdict
}

type verdict struct {
	class model.Class
	cause model.Cause
}

type request struct {
	at      time.Time
	outcome model.Outcome
	family  string
	series
	namespace, name string
}

// New returns a log that begins now. shed is told of each event for whose kind there was no room.
func New(now time.Time, tapped bool, shed func()) *Log {
	return &Log{tapped: tapped, shed: shed, since: now, kinds: map[kindKey]*kind{}}
}

// family is shared by an object and those that it owns, since an event on any of them leads to one reconcile.
func family(o model.Object, e model.Effect) string { return cmp.Or(e.OwnerUID, o.UID) }

// Delivered notes an event.
func (l *Log) Delivered(d model.Delivery) {
	paths := pathsOf(d.Paths)
	key := kindKey{d.Type, d.Group, d.Resource, d.Watcher, d.Writer, d.Own, strings.Join(paths, "\x00")}
	if d.Type == model.DeliveredList {
		// A controller starts once, when the last of its caches is full.
		key = kindKey{delivery: d.Type}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	k := l.kinds[key]
	if k == nil {
		if len(l.kinds) >= maxKinds {
			l.shed()
			return
		}
		k = &kind{Wake: model.Wake{
			Type: d.Type, Group: d.Group, Resource: d.Resource, Kind: d.Kind, Watcher: d.Watcher, Writer: d.Writer, Own: d.Own,
			Effect: model.Effect{Paths: paths},
		}}
		l.kinds[key] = k
	}
	k.last = d.Time
	if l.events = append(l.events, event{d.Time, k, d.Namespace, d.Name, family(d.Object, d.Effect), verdict{d.Class, d.Cause}}); len(l.events) > maxEvents {
		l.forget(l.events[maxEvents/10].at)
	}
}

// pathsOf lets the items of a list count as one field, or each would be a kind of its own.
func pathsOf(paths []string) []string {
	general := make([]string, 0, len(paths))
	for _, path := range paths {
		general = append(general, fieldpath.AnyItem(path))
	}
	slices.Sort(general)
	return slices.Compact(general)
}

// Request notes what the controller did.
func (l *Log) Request(r model.Request) {
	if r.Election || !r.Outcome.IsWrite() && r.Outcome != model.Read {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.requests = append(l.requests, request{r.Time, r.Outcome, family(r.Object, r.Effect), seriesOf(r), r.Namespace, r.Name}); len(l.requests) > maxRequests {
		l.forget(l.requests[maxRequests/10].at)
	}
}

// forget cuts all the streams at one time, so that they stay comparable. The caller holds mu.
func (l *Log) forget(until time.Time) {
	if until.After(l.since) {
		l.since = until
	}
	l.events = slices.DeleteFunc(l.events, func(e event) bool { return !e.at.After(until) })
	l.requests = slices.DeleteFunc(l.requests, func(r request) bool { return !r.at.After(until) })
	l.intervals = slices.DeleteFunc(l.intervals, func(i interval) bool { return !i.start.After(until) })
	for key, k := range l.kinds {
		if !k.last.After(until) {
			delete(l.kinds, key)
		}
	}
}

// Analysis is what a Log shows at one moment.
type Analysis struct {
	model.Wakes
	// Repetitions are the events that woke the controller in vain and the reads that it repeated, however seldom.
	Repetitions []model.Repetition

	intervals []interval
	fits      map[string]*queueFit
}

// Analyze works on a copy, and holds up no source.
func (l *Log) Analyze(now time.Time) *Analysis {
	l.mu.Lock()
	l.forget(now.Add(-window))
	since, events, requests, intervals := l.since, slices.Clone(l.events), slices.Clone(l.requests), slices.Clone(l.intervals)
	l.mu.Unlock()
	slices.SortStableFunc(events, func(a, b event) int { return a.at.Compare(b.at) })
	slices.SortStableFunc(requests, func(a, b request) int { return a.at.Compare(b.at) })

	span := max(now.Sub(since), time.Second)
	sources := group(events, span)
	if l.tapped {
		followRequests(sources, events, requests)
	}
	a := &Analysis{
		Wakes:       model.Wakes{Seconds: int(span.Round(time.Second).Seconds()), Items: []model.Wake{}, Queues: []model.Queue{}},
		Repetitions: repetitions(requests), intervals: intervals, fits: fitQueues(intervals, sources, l.tapped),
	}
	if !l.tapped {
		// Of all the writes in a cluster, only those that a queue answers are of interest.
		all := sources
		sources = a.answered(slices.Clone(all))
		followWrites(sources, all, events)
	}
	a.describe(sources, l.tapped)
	return a
}

func (a *Analysis) describe(sources []*source, tapped bool) {
	const mostItems = 50
	for _, s := range sources {
		s.Summary = wakeSentence(&s.Wake, tapped)
	}
	for _, fit := range a.fits {
		fit.chargeBackground()
		a.Queues = append(a.Queues, fit.queue())
	}
	slices.SortFunc(a.Queues, func(x, y model.Queue) int { return cmp.Or(y.Adds-x.Adds, cmp.Compare(x.Name, y.Name)) })
	for _, s := range sources {
		if s.Type == model.DeliveredList {
			continue
		}
		if len(a.Items) < mostItems {
			a.Items = append(a.Items, s.Wake)
		}
		if storm, ok := a.storm(s); ok {
			a.Repetitions = append(a.Repetitions, storm)
		}
	}
}
