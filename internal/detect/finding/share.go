package finding

import (
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// expectedShares follows how much of each controller's waste the user's entries cover, for the alerts that go by rate.
// It is a share and no counter, so that an alert ends when the entry is added and not a window later.
type expectedShares struct {
	byWriter *simplelru.LRU[model.ExpectedShare, *expectedShare]
}

type expectedShare struct {
	share  float64
	writes int
	at     time.Time
}

func newExpectedShares() *expectedShares {
	const maxWriters = 1000
	return &expectedShares{bounded.NewLRU[model.ExpectedShare, *expectedShare](maxWriters, nil)}
}

func (all *expectedShares) note(w *model.Write, isCovered bool) {
	key := model.ExpectedShare{Controller: w.Controller, Group: w.Group, Resource: w.Resource, Namespace: w.Namespace, Class: w.Class}
	s, ok := all.byWriter.Get(key)
	if !ok && !isCovered {
		return
	}
	if !ok {
		s = &expectedShare{}
		all.byWriter.Add(key, s)
	}
	// About a minute's writes, at the rate that the alerts look for.
	const latest = 64
	target := 0.0
	if isCovered {
		target = 1
	}
	s.writes, s.at = min(s.writes+1, latest), w.Time
	s.share += (target - s.share) / float64(s.writes)
}

// ExpectedShares returns the shares of the writers that have been active within the alerts' window.
func (s *Store) ExpectedShares() (shares []model.ExpectedShare) {
	const window = 15 * time.Minute
	for _, key := range s.shares.byWriter.Keys() {
		if known, _ := s.shares.byWriter.Peek(key); s.sweptAt.Sub(known.at) <= window {
			key.Share = known.share
			shares = append(shares, key)
		}
	}
	return shares
}

// isCovered reports whether one of the user's entries covers a turn. l is nil if the turn was excused.
func (s *Store) isCovered(l *loop, t turn) bool {
	if l == nil {
		entry := s.expected.covering(t.Object, claimOf(t))
		return entry != nil && !entry.BuiltIn
	}
	entry := s.expected.entryFor(l, t)
	return entry != nil && !entry.BuiltIn && !l.exceeds(entry.MaxPerMinute)
}
