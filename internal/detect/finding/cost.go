package finding

import (
	"math"
	"slices"
	"sort"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// traffic counts all operations, so that a finding can be given as a share of them.
type traffic struct {
	count int
	// earlier holds the count every few seconds, for two hours or more.
	earlier []reading
}

type reading struct {
	at    time.Time
	count int
}

func (t *traffic) add(now time.Time) {
	const step, steps = 5 * time.Second, 1440
	t.count++
	if len(t.earlier) == 0 || now.Sub(t.earlier[len(t.earlier)-1].at) >= step {
		t.earlier = bounded.Append(t.earlier, reading{now, t.count}, steps)
	}
}

// perSecond is the rate since about from. now is the time of the latest operation, and there must have been one.
func (t *traffic) perSecond(from, now time.Time) float64 {
	start := t.earlier[max(0, sort.Search(len(t.earlier), func(i int) bool { return t.earlier[i].at.After(from) })-1)]
	return float64(t.count-start.count) / max(now.Sub(start.at), time.Second).Seconds()
}

// ledger is what a finding's operations have brought with them since it was raised.
type ledger struct {
	operations, followOns, rollouts, bytes int
	// allPerSecond is the rate of all traffic while it has run.
	allPerSecond float64
}

func (l *ledger) add(op *operation.Operation) {
	l.operations++
	l.bytes += op.Bytes
	if op.Write != nil && op.Write.Rollout {
		l.rollouts++
	}
}

// addFollowOn counts an operation that one of the finding's has set off.
func (f *finding) addFollowOn(op *operation.Operation) {
	const maxFollowOn = 16
	if !f.Open {
		return
	}
	f.ledger.followOns++
	f.ledger.bytes += op.Bytes
	key := model.FollowOn{Controller: op.By.Controller(), Group: op.Object.Group, Resource: op.Object.Resource}
	isKey := func(known model.FollowOn) bool {
		return known.Controller == key.Controller && known.Group == key.Group && known.Resource == key.Resource
	}
	if len(f.FollowOn) >= maxFollowOn && !slices.ContainsFunc(f.FollowOn, isKey) {
		key = model.FollowOn{Controller: model.Other, Resource: model.Other}
	}
	if !slices.ContainsFunc(f.FollowOn, isKey) {
		f.FollowOn = append(f.FollowOn, key)
	}
	f.FollowOn[slices.IndexFunc(f.FollowOn, isKey)].Writes++
}

// at scales the ledger to a rate.
func (l *ledger) at(perMinute float64) model.Cost {
	perHour := func(n int) float64 { return perMinute * 60 * float64(n) / float64(max(1, l.operations)) }
	c := model.Cost{BytesPerHour: math.Round(perHour(l.bytes)), FollowOnPerHour: model.Round(perHour(l.followOns)), RolloutsPerHour: model.Round(perHour(l.rollouts))}
	c.FollowOnPerWrite = model.Round(float64(l.followOns) / float64(max(1, l.operations)))
	if l.allPerSecond > 0 {
		c.Share = math.Round(min(1, perHour(l.operations+l.followOns)/3600/l.allPerSecond)*1e4) / 1e4
	}
	return c
}
