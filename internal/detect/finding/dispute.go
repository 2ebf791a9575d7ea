package finding

import (
	"slices"
	"time"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
)

const (
	maxItems    = 64
	maxDisputes = 100
	// An item is disputed once it has come back, or gone again. One that merely joins or leaves during a fight is not.
	movesToDispute = 3
)

// itemMoves counts how often each of the latest items has joined or left a list.
type itemMoves []itemCount

type itemCount struct {
	key   uint64
	moves int
}

// note follows only the lists in which something has been undone: a list that grows needs no memory.
func (m *itemMoves) note(t turn) {
	if t.Field == nil || !t.Field.IsCollection() || *m == nil && !isFight(t) && t.Pattern != model.FlipFlop {
		return
	}
	for item := range t.Items(t.Field) {
		moves := m.of(item.Key)
		*m = slices.DeleteFunc(*m, func(c itemCount) bool { return c.key == item.Key })
		*m = bounded.Append(*m, itemCount{item.Key, moves + 1}, maxItems)
	}
}

func (m itemMoves) of(key uint64) int {
	if at := slices.IndexFunc(m, func(c itemCount) bool { return c.key == key }); at >= 0 {
		return m[at].moves
	}
	return 0
}

// areRenamed reports whether one item after another has come and gone for good.
func (m itemMoves) areRenamed() bool {
	passed := 0
	for _, c := range m {
		if c.moves == movesToDispute-1 {
			passed++
		}
	}
	return passed > 1
}

// disputes holds what a finding's parties undo, object by object.
type disputes struct {
	all []dispute
	// shedUntil is when the last of those that found no room is over.
	shedUntil time.Time
}

type dispute struct {
	model.Dispute
	key uint64
	// until is when it is over, if nothing more is written.
	until time.Time
}

// take notes a raised loop's turn.
func (d *disputes) take(v *verdict) {
	t, l := v.turn, v.loop
	if t.Field == nil || v.pattern == model.Growth || v.pattern != model.Fight && len(v.parties) < 2 {
		return
	}
	key, isWhole := bounded.Mix(t.NameKey, bounded.Hash(t.Field.Path)), !t.Field.IsCollection() || t.Field.IsMap
	for item := range t.Items(t.Field) {
		if moves := l.items.of(item.Key); moves >= movesToDispute {
			d.add(bounded.Mix(key, item.Key), t.Time, l.until, func() model.Dispute { return t.ItemDispute(t.Field, item) })
		} else if moves == 1 && l.items.areRenamed() {
			isWhole = true
		}
	}
	if !isWhole {
		return
	}
	if known := d.add(key, t.Time, l.until, func() model.Dispute { return t.FieldDispute(t.Field) }); known != nil {
		// The turn that raises a loop may be the one that puts the field back.
		known.IsRemoved = known.IsRemoved || t.Field.Old == 0 || t.Field.New == 0
	}
}

// add returns nil if there is no room.
func (d *disputes) add(key uint64, now, until time.Time, describe func() model.Dispute) *dispute {
	at := slices.IndexFunc(d.all, func(known dispute) bool { return known.key == key })
	if at < 0 {
		if len(d.all) == maxDisputes {
			d.shedUntil = timestamp.Later(d.shedUntil, until)
			over := slices.IndexFunc(d.all, func(known dispute) bool { return known.until.Before(now) })
			if over < 0 {
				return nil
			}
			d.all = slices.Delete(d.all, over, over+1)
		}
		at, d.all = len(d.all), append(d.all, dispute{Dispute: describe(), key: key})
	}
	d.all[at].until = until
	return &d.all[at]
}

// prolong puts off the end of those that were not over at a time.
func (d *disputes) prolong(at, until time.Time) {
	for i := range d.all {
		if !d.all[i].until.Before(at) {
			d.all[i].until = until
		}
	}
}

// since returns those that were not over at a time, and whether there were more.
func (d *disputes) since(at time.Time) (found []model.Dispute, areMore bool) {
	for _, known := range d.all {
		if !known.until.Before(at) {
			found = append(found, known.Dispute)
		}
	}
	return found, d.shedUntil.After(at)
}
