package finding

import (
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/config"
	"churn-exporter/internal/detect/proof"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// expectations are the `expected:` entries that hold for a time. A new set replaces them when one lapses.
type expectations struct {
	all, holding []config.Expected
	// lapsesAt is when the next entry does, or zero.
	lapsesAt time.Time
	// hasOwn is true if any of them is the user's.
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
		e.holding = append(e.holding, entry)
		e.hasOwn = e.hasOwn || !entry.BuiltIn
		if !entry.Until.IsZero() && (e.lapsesAt.IsZero() || entry.Until.Before(e.lapsesAt)) {
			e.lapsesAt = entry.Until.Time
		}
	}
	return e
}

// claim is what the entries must cover for a loop to be accepted: each of its parties, on each of its paths.
type claim struct {
	object  model.Object
	pattern model.Pattern
	parties []string
	paths   []string
}

func claimOf(o observation) claim {
	c := claim{object: *o.op.Object, pattern: o.Pattern, paths: o.paths()}
	c.parties, _ = o.track.culprits(o.Kind)
	if o.Kind == proof.Copy || o.Kind == proof.Pile {
		c.pattern = config.Runaway
	}
	if o.Kind != proof.Undone && len(c.parties) > 1 {
		// An untraced remover may be the writer itself.
		c.parties = slices.DeleteFunc(c.parties, func(name string) bool { return name == model.Unknown })
	}
	return c
}

// entryFor returns the entry that covers an occurrence, or nil. Most resources have none, and need no claim.
func (e *expectations) entryFor(o observation) *config.Expected {
	if len(e.of(o.op.Object)) == 0 {
		return nil
	}
	return e.covering(claimOf(o))
}

func (e *expectations) of(object *model.Object) []*config.Expected {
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
	return entries
}

// covering returns the strictest of the entries that cover a claim together, or nil if they do not.
// That one party's writes are normal does not make it normal to undo them.
func (e *expectations) covering(c claim) (strictest *config.Expected) {
	entries := e.of(&c.object)
	paths := c.paths
	if len(paths) == 0 {
		paths = []string{""}
	}
	// That a write is normal does not make it worth waking for, or reading again.
	needsNaming := c.pattern == model.WakeStorm || c.pattern == model.ReadLoop
	for _, party := range c.parties {
		for _, path := range paths {
			at := slices.IndexFunc(entries, func(entry *config.Expected) bool {
				return entry.Covers(&c.object, path, party, c.pattern) && (entry.Pattern != nil || !needsNaming)
			})
			if at < 0 {
				return nil
			}
			if strictest == nil || entries[at].MaxPerMinute < strictest.MaxPerMinute {
				strictest = entries[at]
			}
		}
	}
	return strictest
}

// accepting returns what an entry, which may be nil, says for a track that keeps within its rate.
func accepting(entry *config.Expected, t *track) *model.Acceptance {
	if entry == nil || t.exceeds(entry.MaxPerMinute) {
		return nil
	}
	return acceptanceOf(entry)
}

func acceptanceOf(entry *config.Expected) *model.Acceptance {
	return &model.Acceptance{Reason: entry.Reason, Until: entry.Until.Time}
}

func acceptsAlike(a, b *model.Acceptance) bool {
	return a == b || a != nil && b != nil && a.Reason == b.Reason && a.Until.Equal(b.Until)
}

// expect judges the open findings by a new set of entries at once, since a slow loop may not write again for an hour.
func (s *Store) expect(entries []config.Expected, now time.Time) {
	s.expected = newExpectations(entries, now)
	s.shares.byWriter.Purge()
	for _, f := range s.open {
		if s.judgeAgain(f) {
			s.options.Changed(f.current())
		}
	}
}

// judgeAgain changes a finding in place if all its tracks have changed, and reports whether it did.
// Otherwise those that differ leave it, and are filed again with their next write.
func (s *Store) judgeAgain(f *finding) (hasChanged bool) {
	f.measure()
	tracks := f.inOrder()
	if len(tracks) == 0 {
		return false
	}
	verdicts := make([]*model.Acceptance, len(tracks))
	for i, t := range tracks {
		verdicts[i] = accepting(s.expected.covering(t.claim), t)
	}
	hasChanged = !slices.ContainsFunc(verdicts, func(a *model.Acceptance) bool { return acceptsAlike(a, f.Accepted) })
	if hasChanged {
		f.Accepted = verdicts[0]
		if slices.Contains(verdicts, nil) {
			f.Accepted = nil
		}
	}
	for i, t := range tracks {
		if !acceptsAlike(verdicts[i], f.Accepted) {
			t.leave()
		}
	}
	return hasChanged
}
