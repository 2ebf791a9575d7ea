package finding

import (
	"math"
	"sort"
	"time"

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

// perSecond is the rate from about one time to the latest operation, which was at the other.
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

// at scales the ledger to a rate.
func (l *ledger) at(perMinute float64) model.Cost {
	perHour := func(n int) float64 { return perMinute * 60 * float64(n) / float64(max(1, l.operations)) }
	c := model.Cost{BytesPerHour: math.Round(perHour(l.bytes)), FollowOnPerHour: model.Round(perHour(l.followOns)), RolloutsPerHour: model.Round(perHour(l.rollouts))}
	if l.allPerSecond > 0 {
		c.Share = math.Round(min(1, perHour(l.operations+l.followOns)/3600/l.allPerSecond)*1e4) / 1e4
	}
	return c
}
