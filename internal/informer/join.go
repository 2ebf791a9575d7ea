package informer

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"churn-exporter/internal/informer/dating"
	"churn-exporter/internal/model"
)

// join is where a replay hands over to its informer, so that each write is reported by exactly one of them.
//
// The two run side by side, and either may be ahead. The first list's resourceVersion is the border: the replay leaves out
// what follows it, and reads on if it has stopped short of it. Live events wait until then. If the replay has
// reported a write before that version was known, the informer leaves it out.
type join struct {
	// firstList is set before hasListed is closed.
	firstList atomic.Pointer[dating.Anchor]
	hasListed chan struct{}
	// reported is the version up to which the replay answers for the writes. It is final once joined is closed,
	// unless the informer was stopped while the past was still being read.
	reported atomic.Uint64
	joined   chan struct{}
}

func newJoin() join {
	return join{hasListed: make(chan struct{}), joined: make(chan struct{})}
}

// noteList takes the resourceVersion of each list.
func (f *informer) noteList(version string) {
	list := &dating.Anchor{Version: model.VersionNumber(version), Time: time.Now()}
	f.since.CompareAndSwap(nil, &list.Time)
	if f.replay != nil && f.replay.firstList.CompareAndSwap(nil, list) {
		close(f.replay.hasListed)
	}
}

// isLive waits until the past has been reported, and returns false for an event that was part of it.
func (f *informer) isLive(o *object) bool {
	if f.replay == nil {
		return true
	}
	<-f.replay.joined
	version := model.VersionNumber(o.version())
	if version == 0 || version > f.replay.reported.Load() {
		// Versions may fall back later, if etcd is restored.
		f.replay.reported.Store(0)
		return true
	}
	return false
}

// hasReachedList reports whether the informer answers for all that follows position.
func (r *replay) hasReachedList() bool {
	list := r.firstList.Load()
	return list != nil && r.position >= list.Version
}

// beforeList returns the events that the informer will not report, with their times. One that cannot be dated gets the zero time.
func (r *replay) beforeList(events []*pastEvent, clock *dating.Clock) []*pastEvent {
	latest := r.arrived
	if list := r.firstList.Load(); list != nil {
		events = slices.DeleteFunc(events, func(e *pastEvent) bool { return e.version > list.Version })
		latest = slices.MinFunc([]time.Time{latest, list.Time}, time.Time.Compare)
	}
	for _, e := range events {
		r.reported.Store(e.version)
		// A stamp is exact only to the second, and a past write must not be dated after a live one.
		e.time, _ = clock.At(e.version)
		if e.time.After(latest) {
			e.time = latest
		}
	}
	return events
}

// handOver reports the writes between the end of the past and the first list, and then lets live events through.
func (r *replay) handOver(ctx context.Context) {
	defer close(r.joined)
	for _, step := range []chan struct{}{r.past.done, r.hasListed} {
		select {
		case <-step:
		case <-ctx.Done():
			return
		}
	}
	defer r.restartAt(0)
	list := r.firstList.Load()
	wasIdleAfterList := r.caughtUp.Sub(list.Time) > replayIdle
	if r.err != nil || r.hasReachedList() || wasIdleAfterList {
		return
	}

	from := dating.Anchor{Version: r.position, Time: r.caughtUp.Truncate(time.Second)}
	ctx, cancel := context.WithTimeout(ctx, lookBackTimeout)
	defer cancel()
	if err := r.readToPresent(ctx); err != nil {
		r.log.Debug().Str("resource", r.resource.name()).Err(err).Msg("the past does not reach the first list")
		r.since.Store(&list.Time)
		return
	}
	clock := dating.NewClock(append(r.anchors(), from, dating.Anchor{Version: list.Version + 1, Time: list.Time.Truncate(time.Second)}))
	at := slices.MinFunc([]time.Time{r.caughtUp, list.Time}, time.Time.Compare)
	for _, e := range r.beforeList(r.takeEvents(), clock) {
		at = slices.MaxFunc([]time.Time{at, e.time}, time.Time.Compare)
		e.time = at
		e.emit()
	}
}
