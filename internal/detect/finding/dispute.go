package finding

import (
	"slices"
	"time"

	"churn-exporter/internal/detect/proof"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
)

const maxDisputes = 100

// disputes holds what a finding's parties undo, object by object.
type disputes struct {
	all []dispute
	// evictedUntil is when the last of those that found no room is over.
	evictedUntil time.Time
}

type dispute struct {
	model.Dispute
	key uint64
	// until is when it is over, if nothing more is written.
	until time.Time
}

func (d *disputes) take(o observation) {
	for _, place := range o.Places {
		if o.Kind != proof.Undone || !place.Disputed {
			continue
		}
		key := bounded.Mix(o.op.NameKey, place.Key())
		describe := o.op.Dispute
		if place.IsNewEntry {
			key = o.Subject
			describe = o.op.DisputeOfNewEntries
		}
		d.add(key, o.op.Time, o.track.until, func() model.Dispute { return describe(place.Field) })
	}
}

func (d *disputes) add(key uint64, now, until time.Time, describe func() model.Dispute) {
	if at := slices.IndexFunc(d.all, func(known dispute) bool { return known.key == key }); at >= 0 {
		d.all[at].until = until
		return
	}
	if len(d.all) == maxDisputes {
		d.evictedUntil = timestamp.Later(d.evictedUntil, until)
		over := slices.IndexFunc(d.all, func(known dispute) bool { return known.until.Before(now) })
		if over < 0 {
			return
		}
		d.all = slices.Delete(d.all, over, over+1)
	}
	d.all = append(d.all, dispute{Dispute: describe(), key: key, until: until})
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
	return found, d.evictedUntil.After(at)
}
