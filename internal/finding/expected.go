package finding

import (
	"fmt"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/bounded"
	"churn-exporter/internal/config"
	"churn-exporter/internal/record"
)

// expectations finds the `expected:` entry that covers a loop.
type expectations struct {
	entries    []config.Expected
	byResource *simplelru.LRU[uint64, []*config.Expected]
}

// normalRate is the answer for a loop's latest writer and pattern, since matching globs is slow.
type normalRate struct {
	key       uint64
	perMinute float64
}

func newExpectations(entries []config.Expected) *expectations {
	const maxResources = 1000
	return &expectations{entries, bounded.NewLRU[uint64, []*config.Expected](maxResources, nil)}
}

// rate returns the highest normal rate for a turn, in writes a minute, or zero if no entry covers it.
func (e *expectations) rate(l *loop, t turn) float64 {
	kind, rival := t.Pattern, ""
	switch {
	case keyOf(t) == string(config.Runaway):
		kind = config.Runaway
	case isFight(t):
		rival = t.Before.Previous.By.Controller
	case l.remover != record.Unknown && t.replaces() && !t.Family.Replaces.By.IsByHand():
		rival = l.remover
	}
	if key := bounded.Hash(t.By.Controller, rival, string(kind)); key != l.normal.key {
		l.normal = normalRate{key, e.rateOf(t, t.By.Controller, kind)}
		if rival != "" {
			// That one party's writes are normal does not make it normal to undo them.
			l.normal.perMinute = min(l.normal.perMinute, e.rateOf(t, rival, kind))
		}
	}
	return l.normal.perMinute
}

func (e *expectations) rateOf(t turn, controller string, kind record.Pattern) float64 {
	entries, ok := e.byResource.Get(t.ResourceKey)
	if !ok {
		for i := range e.entries {
			if entry := &e.entries[i]; entry.CoversResource(t.Object.Group, t.Object.Resource) {
				entries = append(entries, entry)
			}
		}
		e.byResource.Add(t.ResourceKey, entries)
	}
	for _, entry := range entries {
		if entry.Covers(t.Object, t.Path(), controller, kind) {
			return entry.MaxPerMinute
		}
	}
	return 0
}

func expectedReason(perMinute float64) string {
	return fmt.Sprintf("It is listed as expected, up to %g writes a minute on one object.", perMinute)
}
