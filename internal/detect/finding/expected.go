package finding

import (
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/config"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// expectations are the `expected:` entries that hold for a time. A new set replaces them when one lapses.
type expectations struct {
	all, holding []config.Expected
	// lapsesAt is when the next entry does, or zero.
	lapsesAt   time.Time
	hasOwn     bool
	byResource *simplelru.LRU[uint64, []*config.Expected]
}

func newExpectations(all []config.Expected, now time.Time) *expectations {
	const maxResources = 1000
	e := &expectations{all: all, byResource: bounded.NewLRU[uint64, []*config.Expected](maxResources, nil)}
	for _, entry := range all {
		if !entry.HoldsAt(now) {
			continue
		}
		e.holding, e.hasOwn = append(e.holding, entry), e.hasOwn || !entry.BuiltIn
		if !entry.Until.IsZero() && (e.lapsesAt.IsZero() || entry.Until.Before(e.lapsesAt)) {
			e.lapsesAt = entry.Until.Time
		}
	}
	return e
}

// claim is what an entry must match of a turn, besides its object.
type claim struct {
	path, controller string
	// rival is whose write the turn undoes, if anyone's.
	rival string
	kind  model.Pattern
}

func claimOf(t turn) claim {
	c := claim{path: t.Path(), controller: t.By.Controller(), kind: t.Pattern}
	switch remover := t.remover(); {
	case keyOf(t) == string(config.Runaway):
		c.kind = config.Runaway
	case isFight(t):
		c.rival = t.Before.Previous.By.Controller()
	case remover != model.Unknown && t.replaces() && !t.Family.Replaces.By.IsByHand():
		c.rival = remover
	}
	return c
}

// match is the answer for a loop's latest claim, since matching globs is slow.
type match struct {
	in    *expectations
	claim uint64
	entry *config.Expected
}

// entryFor returns the entry that covers a loop's turn, or nil.
func (e *expectations) entryFor(l *loop, t turn) *config.Expected {
	if l.match.in == e && l.match.entry != nil && t.By.IsUnknown() && !isFight(t) {
		// An untraced write among a known writer's is most likely its own.
		return l.match.entry
	}
	c := claimOf(t)
	if key := bounded.Hash(c.controller, c.rival, string(c.kind)); l.match.in != e || l.match.claim != key {
		l.match = match{e, key, e.covering(t.Object, c)}
	}
	return l.match.entry
}

func (e *expectations) covering(object *model.Object, c claim) *config.Expected {
	resource := bounded.Hash(object.Group, object.Resource)
	entries, ok := e.byResource.Get(resource)
	if !ok {
		for i := range e.holding {
			if entry := &e.holding[i]; entry.CoversResource(object.Group, object.Resource) {
				entries = append(entries, entry)
			}
		}
		e.byResource.Add(resource, entries)
	}
	first := func(controller string) int {
		return slices.IndexFunc(entries, func(entry *config.Expected) bool { return entry.Covers(object, c.path, controller, c.kind) })
	}
	own := first(c.controller)
	if own < 0 {
		return nil
	}
	if c.rival == "" {
		return entries[own]
	}
	// That one party's writes are normal does not make it normal to undo them.
	switch rival := first(c.rival); {
	case rival < 0:
		return nil
	case entries[rival].MaxPerMinute < entries[own].MaxPerMinute:
		return entries[rival]
	default:
		return entries[own]
	}
}

// accepting returns what an entry, which may be nil, says for a loop that keeps within its rate.
func accepting(entry *config.Expected, l *loop) *model.Acceptance {
	if entry == nil || l.exceeds(entry.MaxPerMinute) {
		return nil
	}
	return &model.Acceptance{Reason: entry.Reason, Until: entry.Until.Time}
}

func acceptsAlike(a, b *model.Acceptance) bool {
	return a == b || a != nil && b != nil && a.Reason == b.Reason && a.Until.Equal(b.Until)
}

func expectedReason(entry *config.Expected) string {
	return fmt.Sprintf("It is listed as expected, up to %g writes a minute on one object.", entry.MaxPerMinute)
}

// Configure lays a new configuration over all that has been seen.
func (s *Store) Configure(cfg config.Config) {
	s.thresholds = newThresholds(cfg.Thresholds)
	s.spreads.configure(cfg.Thresholds)
	s.expect(cfg.Expected, s.sweptAt)
}

// expect judges the open findings by a new set of entries at once, since a slow loop may not write again for an hour.
// A finding whose loops all agree changes in place. Otherwise those that differ leave it, and are filed again with their next write.
func (s *Store) expect(entries []config.Expected, now time.Time) {
	s.expected = newExpectations(entries, now)
	s.shares.byWriter.Purge()
	for _, f := range s.open {
		f.measure()
		verdicts := make(map[*loop]*model.Acceptance, len(f.loops))
		var next *model.Acceptance
		stays := false
		for _, l := range f.inOrder() {
			verdicts[l] = accepting(s.expected.covering(&l.about, l.claim), l)
			if stays = stays || acceptsAlike(verdicts[l], f.Accepted); len(verdicts) == 1 || verdicts[l] == nil {
				next = verdicts[l]
			}
		}
		if !stays && len(verdicts) > 0 {
			f.Accepted = next
			defer func() { s.listener.Changed(f.current()) }()
		}
		for l, accepted := range verdicts {
			if !acceptsAlike(accepted, f.Accepted) {
				l.leave()
			}
		}
	}
}
