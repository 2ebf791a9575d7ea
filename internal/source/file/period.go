package file

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
)

// Bound is a time, or else how long before an audit log's last request. The zero Bound is no bound.
type Bound struct {
	Time time.Time
	Ago  time.Duration
}

var errAgoInRecording = errors.New("a recording is judged as it is read, before its end is known; give --since and --until as times")

func (b Bound) resolve(end time.Time) time.Time {
	if b.Ago > 0 {
		return end.Add(-b.Ago)
	}
	return b.Time
}

func checkOrder(since, until time.Time) error {
	if !until.IsZero() && since.After(until) {
		return fmt.Errorf("--since, %s, is after --until, %s", formatTime(since), formatTime(until))
	}
	return nil
}

// maxWriters bounds the writers whose updates without a body are counted.
const maxWriters = 10_000

// period is a Sink that passes on what happened between two times, and counts what could not be classified.
// It comes after versions have been paired, so that the first write within it still has the version before it.
type period struct {
	sink         Sink
	since, until time.Time
	precision    time.Duration
	// first and last span the whole input.
	first, last time.Time
	// inside and outside count what was passed on, and what was not.
	inside, outside int

	// noEarlier counts the updates that lack the version before them, and noBody those that lack their response.
	noEarlier int
	noBody    int
	noBodyBy  map[writer]int
}

type writer struct{ controller, resource string }

// extend notes that the input reaches to a time.
func (p *period) extend(t time.Time) {
	if p.first.IsZero() || t.Before(p.first) {
		p.first = t
	}
	p.last = timestamp.Later(p.last, t)
}

// narrow leaves out what lies beyond two times, on top of since and until.
func (p *period) narrow(first, last time.Time) {
	p.since = timestamp.Later(p.since, first)
	if p.until.IsZero() || p.until.After(last) {
		p.until = last
	}
}

// admit reports whether an event is within the period, and cuts its time to the period's precision.
// An untimed event may have happened at any time, so it is always admitted.
func (p *period) admit(e *model.Event) bool {
	if !e.Untimed {
		e.Time = e.Time.Truncate(p.precision)
		p.extend(e.Time)
	}
	isOutside := e.Time.Before(p.since) || !p.until.IsZero() && e.Time.After(p.until)
	if isOutside && !e.Untimed {
		p.outside++
		return false
	}
	p.inside++
	return true
}

func (p *period) Updated(u model.Update) {
	if p.admit(&u.Event) {
		p.sink.Updated(u)
	}
}

func (p *period) Created(e model.Event) {
	if p.admit(&e) {
		p.sink.Created(e)
	}
}

func (p *period) Deleted(e model.Event) {
	if p.admit(&e) {
		p.sink.Deleted(e)
	}
}

func (p *period) Dropped(e model.Event) {
	if p.admit(&e) {
		p.sink.Dropped(e)
	}
}

func (p *period) Refused(r model.Refusal) {
	if p.admit(&r.Event) {
		p.sink.Refused(r)
	}
}

func (p *period) Queried(q model.Query) {
	e := model.Event{Time: q.Time}
	if p.admit(&e) {
		q.Time = e.Time
		p.sink.Queried(q)
	}
}

func (p *period) Unclassified(e model.Event) {
	if !p.admit(&e) {
		return
	}
	p.sink.Unclassified(e)
	if e.ResourceVersion != "" {
		p.noEarlier++
		return
	}
	p.noBody++
	if p.noBodyBy == nil {
		p.noBodyBy = map[writer]int{}
	}
	w := writer{e.By.Controller, model.Qualified(e.Group, e.Resource)}
	if p.noBodyBy[w] > 0 || len(p.noBodyBy) < maxWriters {
		p.noBodyBy[w]++
	}
}

// missed counts a version in a recording that any number of writes may have led to.
func (p *period) missed(e model.Event) {
	if p.admit(&e) {
		p.noEarlier++
	}
}

func (p *period) leavesOutAll() bool { return p.inside == 0 && p.outside > 0 }

// explain says what was not seen.
func (p *period) explain(notes *notes) {
	notes.add(noEarlier, p.noEarlier)
	if p.noBody > 0 {
		busiest := p.busiestWithoutBody()
		notes.say(fmt.Sprintf("Updates logged without a response body: %d. The busiest writer is %.128s, with %d to %.320s. "+
			"The log cannot show which field they change, or whether they change any. A watch (churn-exporter check) or churn-exporter run would, "+
			"as would a log at RequestResponse.", p.noBody, busiest.controller, p.noBodyBy[busiest], busiest.resource))
	}
	if p.leavesOutAll() {
		notes.say(fmt.Sprintf("--since and --until leave out every write, so nothing was looked at. The input runs from %s to %s.", formatTime(p.first), formatTime(p.last)))
	}
}

// covered returns the part of the input that was looked at, or two zero times.
func (p *period) covered() (from, to time.Time) {
	from = timestamp.Later(p.first, p.since)
	to = p.last
	if !p.until.IsZero() && p.until.Before(to) {
		to = p.until
	}
	if p.leavesOutAll() || p.first.IsZero() || from.After(to) {
		return time.Time{}, time.Time{}
	}
	return from.UTC(), to.UTC()
}

// busiestWithoutBody ranks the writers of Leases last, since a Lease exists to be renewed.
func (p *period) busiestWithoutBody() writer {
	rank := func(w writer) int {
		if w.resource == "leases.coordination.k8s.io" {
			return 0
		}
		return p.noBodyBy[w]
	}
	return slices.MaxFunc(slices.Collect(maps.Keys(p.noBodyBy)), func(a, b writer) int {
		return cmp.Or(
			cmp.Compare(rank(a), rank(b)),
			cmp.Compare(p.noBodyBy[a], p.noBodyBy[b]),
			cmp.Compare(b.controller, a.controller),
			cmp.Compare(b.resource, a.resource),
		)
	})
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }
