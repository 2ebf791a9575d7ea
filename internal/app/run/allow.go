package run

import (
	"math"
	"slices"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/model"
)

// allowances decides which writes are listed after a restart without failing the run.
type allowances struct {
	isStrict bool
	expected []config.Expected
	// counts holds the expected writes to each object since minuteStart.
	counts      map[model.Object]int
	minuteStart time.Time
}

// reset starts a new minute. Each start of the command begins with one, so that restarts do not add up to a rate.
func (a *allowances) reset(now time.Time) {
	a.counts = map[model.Object]int{}
	a.minuteStart = now
}

// allow says what allows a write, and returns "" if nothing does. It must be called once for each write.
func (a *allowances) allow(r model.Request) model.Allowance {
	if r.EventType == "Normal" && !a.isStrict {
		return model.NormalEvent
	}
	maxPerMinute, isExpected := a.expectedRate(r)
	if !isExpected {
		return ""
	}
	if r.Time.Sub(a.minuteStart) > time.Minute || len(a.counts) >= maxNames {
		a.reset(r.Time)
	}
	object := model.Object{Group: r.Group, Resource: r.Resource, Namespace: r.Namespace, Name: rowName(r)}
	a.counts[object]++
	if float64(a.counts[object]) > math.Ceil(maxPerMinute) {
		return ""
	}
	return model.ExpectedEntry
}

// expectedRate returns the rate up to which the user's entries cover every field that a write changed.
func (a *allowances) expectedRate(r model.Request) (maxPerMinute float64, isExpected bool) {
	paths := r.Paths
	if len(paths) == 0 {
		paths = []string{""}
	}
	maxPerMinute = math.Inf(1)
	for _, path := range paths {
		i := slices.IndexFunc(a.expected, func(e config.Expected) bool {
			// The built-in entries describe Kubernetes at rest, not the command under test.
			return !e.BuiltIn && e.HoldsAt(r.Time) && e.CoversResource(r.Group, r.Resource) && e.Covers(&r.Object, path, r.Controller, patternOf(r))
		})
		if i < 0 {
			return 0, false
		}
		maxPerMinute = min(maxPerMinute, a.expected[i].MaxPerMinute)
	}
	return maxPerMinute, true
}

// patternOf returns the finding that a write would raise if it were repeated, or "" if that depends on the other writes.
func patternOf(r model.Request) model.Pattern {
	switch {
	case r.Outcome == model.Refused:
		return model.RejectedLoop
	case r.Verb == "create" || r.Verb == "delete":
		return model.RecreateLoop
	case r.Cause == model.Reorder:
		return model.ReorderLoop
	case r.Cause == model.Volatile:
		return model.VolatileValue
	case r.Class == model.NoOp:
		return model.NoOpLoop
	case r.Class == model.TimestampOnly:
		return model.TimestampLoop
	}
	return ""
}
