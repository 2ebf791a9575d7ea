package finding

import (
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/config"
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

const (
	maxSpreads = 1000
	// timerPasses is the load, in passes a second, at which a timer is a storm. It is also client-go's default limit.
	timerPasses = 5
	// margin lets a storm that is held to exactly a threshold reach it.
	margin = 0.95
)

// spread sums one controller's loops on one field over all objects and namespaces. Each drive has its
// own sum, so that a few objects that spin do not drag in the many that are only polled.
type spread struct {
	members   map[*loop]struct{}
	perSecond float64
	// counted is the last operation to have joined, since two items of one list are still one write.
	counted *operation.Operation
}

// share is a loop's part in a spread.
type share struct {
	spread    *spread
	perSecond float64
	until     time.Time
}

func (s *share) leave(l *loop) {
	if s.spread != nil {
		delete(s.spread.members, l)
		s.spread.perSecond -= s.perSecond
		*s = share{}
	}
}

type spreads struct {
	byKey *simplelru.LRU[uint64, *spread]
	limit config.Threshold
	// isGiven is true when --config sets the limit, which then holds for writes on any drive.
	isGiven bool
}

func newSpreads(cfg config.Thresholds) *spreads {
	all := &spreads{
		byKey: bounded.NewLRU(maxSpreads, func(_ uint64, evicted *spread) {
			for l := range evicted.members {
				l.share.leave(l)
			}
		}),
	}
	all.configure(cfg)
	return all
}

func (all *spreads) configure(cfg config.Thresholds) {
	all.limit, all.isGiven = cfg.ManyObjects, cfg.Given["manyObjects"]
}

// takes reports whether a loop has gone on for long enough to be summed with others.
func (all *spreads) takes(l *loop, t turn, th *thresholds) bool {
	switch {
	case !isLoad(t), l.writes < writesToSpread(t):
		return false
	case th.given[keyOf(t)] && (t.Family != nil || isFight(t) || isReorder(t) || isNoOp(t)):
		// These keys of --config have no second threshold beside them.
		return false
	case all.isGiven && l.rhythm.Pause > all.limit.Within+all.limit.Within/20, !all.isGiven && !l.rhythm.Settled:
		return false
	}
	return l.reaches(^thresholdSet(0), config.Threshold{Within: max(minQuiet, l.rhythm.Pause)}, th.minSpan)
}

// writesToSpread is highest for new words in a field, which is also how many new objects look on their way through their phases.
func writesToSpread(t turn) int {
	switch {
	case t.Pattern != model.VolatileValue || t.Field.Cause == model.Volatile:
		return 3
	case t.Field.Direction != 0:
		return 5
	default:
		return 8
	}
}

// add brings a loop's share up to date, and reports whether its spread has reached the threshold.
func (all *spreads) add(l *loop, t turn, isAccepted bool) bool {
	drive, perSecond, limit := l.rhythm.Drive, l.rhythm.PerSecond, float64(all.limit.Count)/all.limit.Within.Seconds()
	switch {
	case all.isGiven:
		drive = model.UnknownDrive
	case drive == model.Timer:
		perSecond, limit = 1/l.rhythm.Period.Seconds(), timerPasses
	}
	key := bounded.Mix(bounded.Mix(t.ResourceKey, uint64(t.Verb)), bounded.Hash(t.By.Controller(), string(drive)))
	if t.Field != nil {
		key = bounded.Mix(key, t.Field.General())
	}
	if isAccepted {
		key++
	}
	s, ok := all.byKey.Get(key)
	if !ok {
		s = &spread{members: map[*loop]struct{}{}}
		all.byKey.Add(key, s)
	}
	if l.share.leave(l); s.counted != t.Operation {
		// A loop that misses a pass no longer counts.
		l.share = share{s, perSecond, t.Time.Add(2 * l.rhythm.Pause)}
		s.members[l], s.perSecond, s.counted = struct{}{}, s.perSecond+perSecond, t.Operation
	}
	return len(s.members) > 1 && s.perSecond >= margin*limit
}

func (all *spreads) expire(now time.Time) {
	for _, s := range all.byKey.Values() {
		s.counted = nil
		for l := range s.members {
			if now.After(l.share.until) {
				l.share.leave(l)
			}
		}
	}
}
