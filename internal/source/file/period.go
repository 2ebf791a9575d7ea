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

// Bound is a time, or else how long before an audit log's last request. The zero Bound is none.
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
		return fmt.Errorf("--since, %s, is after --until, %s", stamp(since), stamp(until))
	}
	return nil
}

// maxWriters bounds those whose updates without a body are counted.
const maxWriters = 10_000

// period passes on what happened between two times, and counts what could not be classified.
// It comes after the judging, so that the first write within it has the version before it.
type period struct {
	sink         Sink
	since, until time.Time
	precision    time.Duration
	// first and last span the input.
	first, last       time.Time
	inside, outside   int
	noEarlier, noBody int
	noBodyBy          map[writer]int
}

type writer struct{ controller, resource string }

func (p *period) cover(t time.Time) {
	if !t.IsZero() && (p.first.IsZero() || t.Before(p.first)) {
		p.first = t
	}
	p.last = timestamp.Later(p.last, t)
}

// holds also cuts the event's time to the period's precision.
func (p *period) holds(e *model.Event) bool {
	e.Time = e.Time.Truncate(p.precision)
	t := e.Time
	if p.cover(t); t.Before(p.since) || !p.until.IsZero() && t.After(p.until) {
		p.outside++
		return false
	}
	p.inside++
	return true
}

func (p *period) Updated(u model.Update) {
	if p.holds(&u.Event) {
		p.sink.Updated(u)
	}
}

func (p *period) Created(e model.Event) {
	if p.holds(&e) {
		p.sink.Created(e)
	}
}

func (p *period) Deleted(e model.Event) {
	if p.holds(&e) {
		p.sink.Deleted(e)
	}
}

func (p *period) Dropped(e model.Event) {
	if p.holds(&e) {
		p.sink.Dropped(e)
	}
}

func (p *period) Refused(r model.Refusal) {
	if p.holds(&r.Event) {
		p.sink.Refused(r)
	}
}

func (p *period) Queried(q model.Query) {
	e := model.Event{Time: q.Time}
	if p.holds(&e) {
		q.Time = e.Time
		p.sink.Queried(q)
	}
}

func (p *period) Unclassified(e model.Event) {
	if !p.holds(&e) {
		return
	}
	p.sink.Unclassified(e)
	if e.ResourceVersion != "" {
		p.noEarlier++
		return
	}
	if p.noBody++; p.noBodyBy == nil {
		p.noBodyBy = map[writer]int{}
	}
	if w := (writer{e.By.Controller, model.Qualified(e.Group, e.Resource)}); p.noBodyBy[w] > 0 || len(p.noBodyBy) < maxWriters {
		p.noBodyBy[w]++
	}
}

// missed counts a version in a recording that any number of writes may have led to.
func (p *period) missed(e model.Event) {
	if p.holds(&e) {
		p.noEarlier++
	}
}

// explain says what was not seen, and returns the time covered.
func (p *period) explain(notes *notes) (from, to time.Time) {
	notes.add(noEarlier, p.noEarlier)
	if p.noBody > 0 {
		busiest := p.busiest()
		notes.say(fmt.Sprintf("Updates logged without a response body: %d. The busiest writer is %.128s, with %d to %.320s. "+
			"The log cannot show which field they change, or whether they change any. A watch (churn-exporter check) or churn-exporter run would, "+
			"as would a log at RequestResponse.", p.noBody, busiest.controller, p.noBodyBy[busiest], busiest.resource))
	}
	if p.inside == 0 && p.outside > 0 {
		notes.say(fmt.Sprintf("--since and --until leave out every write, so nothing was looked at. The input runs from %s to %s.", stamp(p.first), stamp(p.last)))
		return time.Time{}, time.Time{}
	}
	if from, to = timestamp.Later(p.first, p.since), p.last; !p.until.IsZero() && p.until.Before(to) {
		to = p.until
	}
	if p.first.IsZero() || from.After(to) {
		return time.Time{}, time.Time{}
	}
	return from.UTC(), to.UTC()
}

// busiest puts Leases last, as renewing one is what it is for.
func (p *period) busiest() writer {
	isWork := func(w writer) int {
		if w.resource == "leases.coordination.k8s.io" {
			return 0
		}
		return 1
	}
	return slices.MaxFunc(slices.Collect(maps.Keys(p.noBodyBy)), func(a, b writer) int {
		return cmp.Or(isWork(a)-isWork(b), p.noBodyBy[a]-p.noBodyBy[b], cmp.Compare(b.controller, a.controller), cmp.Compare(b.resource, a.resource))
	})
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
