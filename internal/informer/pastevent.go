package informer

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"churn-exporter/internal/informer/dating"
	"churn-exporter/internal/informer/pack"
	"churn-exporter/internal/model"
)

// pastEventOverhead is the memory of an event beside its names and its body.
const pastEventOverhead = 250

// pastEvent is a watch event that waits to be dated.
type pastEvent struct {
	replay  *replay
	kind    watch.EventType
	version uint64
	// object has no body if it is past the limits. previous is nil for the object's first version.
	object, previous *object
	// time is first the API server's stamp on this very write, if it left one, and then the date given to it.
	time  time.Time
	bytes int64
}

// pastVersion is an object, and the newest time in its managedFields.
type pastVersion struct {
	object *object
	stamp  time.Time
}

func (r *replay) add(e *pastEvent, stamp time.Time) {
	r.past.mu.Lock()
	defer r.past.mu.Unlock()
	key := e.object.key()
	before, isKnown := r.newest[key]
	if e.kind == watch.Modified && isKnown && before.object.uid() == e.object.uid() {
		e.previous = before.object
		if !before.stamp.IsZero() && stamp.After(before.stamp) {
			e.time = stamp
		}
	}
	// Assigning alone would leave the old key, and with it the old names, in the map.
	delete(r.newest, key)
	if e.kind != watch.Deleted {
		r.newest[key] = pastVersion{e.object, stamp}
	}
	body := e.object.body.Load()
	r.census.Add(body)
	e.bytes = pastEventOverhead + int64(len(e.object.names)) + r.census.Size(body)
	r.events = append(r.events, e)
	r.bytes += e.bytes
	r.past.bytes += e.bytes
	r.past.makeRoom()
}

// evict forgets the oldest events, so that the replay reaches back less far. The caller holds past.mu.
func (r *replay) evict(count int) {
	for _, e := range r.events[:count] {
		r.start = e.version
		r.bytes -= e.bytes
		r.past.bytes -= e.bytes
		if r.newest[e.object.key()].object == e.object {
			delete(r.newest, e.object.key())
		}
	}
	r.events = slices.Delete(r.events, 0, count)
	// The census would keep the evicted bodies' bases alive.
	r.census = pack.Census{}
	for _, e := range r.events {
		r.census.Add(e.object.body.Load())
	}
}

// restartAt forgets all that was read, since what follows does not continue it.
func (r *replay) restartAt(version uint64) {
	r.takeEvents()
	r.past.mu.Lock()
	defer r.past.mu.Unlock()
	r.newest = map[string]pastVersion{}
	r.start = version
	r.position = version
}

// takeEvents returns the events read so far, and keeps only what the next ones will be compared with.
func (r *replay) takeEvents() []*pastEvent {
	r.past.mu.Lock()
	defer r.past.mu.Unlock()
	events := r.events
	r.past.bytes -= r.bytes
	r.events = nil
	r.bytes = 0
	r.census = pack.Census{}
	return events
}

// anchors returns the writes whose times are known, in our time.
func (r *replay) anchors() []dating.Anchor {
	r.past.mu.Lock()
	defer r.past.mu.Unlock()
	skew := r.past.client.clock.skew()
	var anchors []dating.Anchor
	for _, e := range r.events {
		if !e.time.IsZero() {
			anchors = append(anchors, dating.Anchor{Version: e.version, Time: e.time.Add(-skew)})
		}
	}
	return anchors
}

// extendToPresent gives the clock an anchor at or after the replay's last event, if it can.
func (r *replay) extendToPresent(ctx context.Context, clock *dating.Clock) {
	_, last, ok := clock.Span()
	switch {
	case !ok || len(r.events) == 0 || r.position <= last.Version:
	case r.arrived.Sub(last.Time) < staleAnchor:
		clock.Extend(dating.Anchor{Version: r.position, Time: r.arrived})
	default:
		// The last event may be as old as the anchor. Taking it for the present would stretch a burst into a loop.
		if version, err := r.currentVersion(ctx); err == nil {
			clock.Extend(dating.Anchor{Version: version, Time: time.Now()})
		}
	}
}

// date returns the events since oldest that precede the first list, with their times. It notes how far back that is.
// What lies before the clock's first anchor cannot be dated, and serves only as a baseline.
func (r *replay) date(clock *dating.Clock, oldest time.Time) []*pastEvent {
	events := r.takeEvents()
	if r.err != nil || r.timesOnly {
		return nil
	}
	first, _, _ := clock.Span()
	since, isDated := clock.At(max(r.start, first.Version))
	if len(events) > 0 {
		_, isLastDated := clock.At(events[len(events)-1].version)
		isDated = isDated && isLastDated
	}
	if !isDated {
		since = r.caughtUp
	}
	since = slices.MaxFunc([]time.Time{since, oldest}, time.Time.Compare)
	r.since.Store(&since)

	events = r.beforeList(events, clock)
	return slices.DeleteFunc(events, func(e *pastEvent) bool { return !isDated || e.time.Before(oldest) })
}

// emit hands the event to the sink, and reports whether it was a write.
func (e *pastEvent) emit() (isWrite bool) {
	body := e.object.body.Load()
	if body == nil {
		return false
	}
	r := e.replay
	r.packer.View(body, func(json string) {
		event := model.Event{Time: e.time, Object: r.identity(e.object), ResourceVersion: e.object.version(), JSON: json}
		isWrite = true
		switch {
		case e.kind == watch.Added:
			r.past.Sink.Created(event)
		case e.kind == watch.Deleted:
			r.past.Sink.Deleted(event)
		case e.previous != nil && e.previous.body.Load() != nil:
			r.packer.View(e.previous.body.Load(), func(oldJSON string) {
				r.past.Sink.Updated(model.Update{Event: event, OldResourceVersion: e.previous.version(), OldJSON: oldJSON})
			})
		default:
			isWrite = false
			r.noteListed(e.object, json)
		}
	})
	return isWrite
}
