package file

import (
	"cmp"
	"slices"
	"time"

	"churn-exporter/internal/lib/timestamp"
)

const (
	// tolerance is how far a change may be out of time order, through a slow request or the skew between API servers.
	tolerance = 15 * time.Second
	// These end the wait for the next time that a recording gives.
	maxWaitingChanges = 1000
	maxWaitingBytes   = 16 << 20
)

// placeholderTime is the time of untimed changes in a recording that has given no time yet.
var placeholderTime = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// timeline dates the changes of one recording, and passes them on in the order in which they came.
//
//   - A change with a time of its own keeps it, and sets the recording's clock.
//   - A time far from the clock waits for the next one. If it is out of order with both, it is ignored.
//   - A change without a time takes the clock's.
//   - Until an update has given a time, the clock says nothing about updates: it may come from the creation of an
//     old object. An update with managedFields then waits for the next time. Any other, or one that waits in vain, is untimed.
type timeline struct {
	// emit is also given a time that keeps the order of the recording when it is merged with others.
	emit func(c *change, sortTime time.Time)

	clock    time.Time
	sortTime time.Time
	// hasTimedUpdate is true once an update has set the clock.
	hasTimedUpdate bool

	// waiting holds at most one change with a time, whose position is suspect, or else suspect is nil.
	waiting      []*pending
	waitingBytes int
	suspect      *pending

	updates, untimedUpdates, ignoredTimes int
	// wentBack is true if time ran backwards for good, as where two recordings have been joined.
	wentBack bool
}

// pending is a change on its way through a timeline. Its Time is zero if it has none of its own.
type pending struct {
	change
	// previous is the newest time in the version before it.
	previous time.Time
	// isSnapshot is true for a difference between two dumps, whose position among the others says nothing about its time.
	isSnapshot bool
	// spansFiles is true if the version before it was in another file.
	spansFiles       bool
	hasManagedFields bool
}

func (t *timeline) add(p *pending) {
	if !p.isSnapshot && t.isInFuture(p.Time) {
		t.ignoreTime(p)
	}
	if p.isSnapshot || p.Time.IsZero() {
		needsTime := !p.isSnapshot && p.kind == updated && p.hasManagedFields && !t.hasTimedUpdate
		if needsTime || len(t.waiting) > 0 {
			t.wait(p)
		} else {
			t.pass(p, time.Time{})
		}
		return
	}
	if t.suspect != nil {
		t.release(p.Time)
	}
	if t.isExpected(p) {
		t.release(p.Time)
		t.pass(p, time.Time{})
		return
	}
	t.suspect = p
	t.wait(p)
}

// finish passes on what still waits at the end of the recording.
func (t *timeline) finish() { t.release(time.Time{}) }

// isInFuture recognises a wrong time that no later one can disprove, such as the last of a recording.
func (t *timeline) isInFuture(at time.Time) bool {
	const day = 24 * time.Hour
	return !t.clock.IsZero() && at.Sub(t.clock) > day && time.Until(at) > day
}

// isExpected takes the present too, so that a live pipe's changes need not wait after a pause.
func (t *timeline) isExpected(p *pending) bool {
	isNear := func(other time.Time) bool { return p.Time.Sub(other).Abs() <= tolerance }
	return isNear(cmp.Or(t.clock, p.previous)) || isNear(time.Now())
}

func (t *timeline) ignoreTime(p *pending) {
	p.Time = time.Time{}
	t.ignoredTimes++
}

func (t *timeline) wait(p *pending) {
	t.waiting = append(t.waiting, p)
	t.waitingBytes += len(p.JSON) + len(p.OldJSON)
	if len(t.waiting) > maxWaitingChanges || t.waitingBytes > maxWaitingBytes {
		t.release(time.Time{})
	}
}

// release passes on the waiting changes, given the next time in the recording or else the zero time.
func (t *timeline) release(next time.Time) {
	if t.suspect != nil && t.isOutOfOrder(t.suspect.Time, next) {
		t.ignoreTime(t.suspect)
		t.suspect = nil
	}
	suspectAt := slices.Index(t.waiting, t.suspect)
	for i, p := range t.waiting {
		if i < suspectAt {
			t.pass(p, t.suspect.Time)
		} else {
			t.pass(p, next)
		}
	}
	t.waiting = nil
	t.waitingBytes = 0
	t.suspect = nil
}

// isOutOfOrder reports whether a time lies after both the clock and the next time, or before both.
func (t *timeline) isOutOfOrder(at, next time.Time) bool {
	isBeforeClock := t.clock.Sub(at) > tolerance
	if next.IsZero() {
		return isBeforeClock
	}
	isAfterBoth := at.Sub(t.clock) > tolerance && at.Sub(next) > tolerance
	return isAfterBoth || isBeforeClock && next.Sub(at) > tolerance && t.clock.Sub(next) <= tolerance
}

// pass dates a change and emits it. next is the time that follows it, if it has waited for one.
func (t *timeline) pass(p *pending, next time.Time) {
	switch {
	case p.isSnapshot:
	case !p.Time.IsZero():
		t.setClock(p)
	case t.hasTimedUpdate:
		p.Time = t.clock
	case p.kind == updated:
		p.Time = next
	default:
		p.Time = cmp.Or(next, t.clock)
	}
	if p.Time.IsZero() {
		p.Untimed = true
		p.Time = cmp.Or(t.clock, placeholderTime)
	}
	if p.kind == updated && !p.spansFiles {
		t.updates++
		if p.Untimed {
			t.untimedUpdates++
		}
	}
	if p.isSnapshot {
		t.emit(&p.change, p.Time)
		return
	}
	t.sortTime = timestamp.Later(t.sortTime, p.Time)
	t.emit(&p.change, t.sortTime)
}

func (t *timeline) setClock(p *pending) {
	if t.clock.Sub(p.Time) > tolerance {
		t.wentBack = t.wentBack || t.hasTimedUpdate
		t.clock = p.Time
		t.sortTime = p.Time
	}
	t.clock = timestamp.Later(t.clock, p.Time)
	t.hasTimedUpdate = t.hasTimedUpdate || p.kind == updated
}

// lacksTimes reports whether most of the recording's updates are untimed.
func (t *timeline) lacksTimes() bool { return 2*t.untimedUpdates > t.updates }

// latestTime returns the latest time that the recording has given, even if it is still in doubt, or the zero time.
func (t *timeline) latestTime() time.Time {
	if t.suspect != nil {
		return t.suspect.Time
	}
	return t.clock
}
