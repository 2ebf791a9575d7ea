package finding

import (
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/detect/operation"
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
	s.writes = min(s.writes+1, latest)
	s.at = w.Time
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

// noteShare counts a wasted write as covered if one of the user's entries covers all that it shows.
func (s *Store) noteShare(op *operation.Operation, observed []observation) {
	if !s.expected.hasOwn || op.Write == nil || !op.Write.IsWaste() {
		return
	}
	isUncovered := func(o observation) bool {
		entry := s.expected.entryFor(o)
		return accepting(entry, o.track) == nil || entry.BuiltIn
	}
	s.shares.note(op.Write, len(observed) > 0 && !slices.ContainsFunc(observed, isUncovered))
}
