package finding

import (
	"fmt"
	"strings"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/detect/cause"
	"churn-exporter/internal/model"
)

// threshold raises a loop that has made so many turns of one sort within a time.
type threshold struct {
	// key is its name in --config, if it has one.
	key string
	// counts picks the turns, and requires, if set, must hold as well once there are enough.
	counts   func(turn) bool
	requires func(*loop, turn) bool
	limit    config.Threshold
	// spans is how many times minSpan the turns must have gone on for, if more than once.
	spans    int
	severity model.Severity
	harm     model.Harm
	// pattern names the finding, if set.
	pattern model.Pattern
	// below says why a loop is not raised. It is empty for load, whose words depend on the drive.
	below string
}

// Starting values that --config has no key for.
var (
	restartLimit = config.Threshold{Count: 5, Within: 2 * time.Hour}
	copyLimit    = config.Threshold{Count: 5, Within: time.Hour}
	loadLimit    = config.Threshold{Count: 10, Within: time.Minute}
)

// thresholds are tried all together. A set of them is a bit for each.
type thresholds struct {
	list  []threshold
	given map[string]bool
	// configured is for the repetitions, which have no turns.
	configured config.Thresholds
	minSpan    time.Duration
	maxMarks   int
}

type thresholdSet uint32

func newThresholds(cfg config.Thresholds) thresholds {
	const warning, info = model.Warning, model.Info
	// The first write of the first cycle undoes nothing, and the first of a name or a family repeats nothing.
	cycles := config.Threshold{Count: 2*cfg.Fight.Count - 1, Within: cfg.Fight.Within}
	names := config.Threshold{Count: cfg.RecreateLoop.Count - 1, Within: cfg.RecreateLoop.Within}
	copies := config.Threshold{Count: cfg.Runaway.Count - 1, Within: cfg.Runaway.Within}
	// An operator may well make many different objects, so those must be more, and go on for longer, than copies.
	distinct := config.Threshold{Count: 3*cfg.Runaway.Count - 1, Within: cfg.Runaway.Within}

	list := []threshold{
		{
			counts: restartsPods, requires: isSteady, limit: restartLimit, severity: warning, harm: model.PodsRestart,
			below: "It restarts pods, but under the threshold of " + spell(restartLimit) + " at a steady period, and under those for load.",
		},
		{
			key: "fight", counts: isFight, requires: isMutual, limit: cycles, severity: warning, harm: model.ConfigurationUndone, pattern: model.Fight,
			below: "Parties write over each other, but under the threshold of " + spell(cfg.Fight) + " for cycles in which each undoes the other.",
		},
		{
			counts: undoesConfiguration, limit: cycles, severity: warning, harm: model.ConfigurationUndone,
			below: "A value returns, but under the threshold of " + spell(cfg.Fight) + " for such cycles.",
		},
		{
			key: "growth", counts: grows, requires: hasOnlyGrown(cfg.Growth.Count), limit: cfg.Growth, severity: warning, harm: model.StorageFills, pattern: model.Growth,
			below: "A list or map grows, but under the threshold of " + spell(cfg.Growth) + " with nothing removed.",
		},
		{
			key: "recreate-loop", counts: reusesName, limit: names, severity: warning, harm: model.Load,
			below: "A name is created again, but under the threshold of " + spell(cfg.RecreateLoop) + ".",
		},
		{
			counts: storesCopy, requires: copiesKeepTime, limit: copyLimit, severity: warning, harm: model.StorageFills,
			below: "It stores equal copies, but under the threshold of " + spell(copyLimit) + " at a steady period.",
		},
		{
			key: "runaway", counts: pilesCopies, limit: copies, spans: 3, severity: warning, harm: model.StorageFills,
			below: "Copies pile up, but under the threshold of " + spell(cfg.Runaway) + ".",
		},
		{
			key: "runaway", counts: piles, limit: distinct, spans: 6, severity: warning, harm: model.StorageFills,
			below: "Objects that differ pile up, but under the threshold of " + spell(config.Threshold{Count: distinct.Count + 1, Within: distinct.Within}) + ".",
		},
		{counts: isLoad, requires: isOffTimer, limit: loadLimit, severity: warning, harm: model.Load},
		{
			key: "reorder-loop", counts: isReorder, limit: cfg.ReorderLoop, severity: info, harm: model.Load, pattern: model.ReorderLoop,
			below: "It reorders, but under the threshold of " + spell(cfg.ReorderLoop) + " on one object.",
		},
		{
			key: "no-op-loop", counts: isNoOp, limit: cfg.NoOpLoop, severity: info, harm: model.Load, pattern: model.NoOpLoop,
			below: "Its writes change nothing, but are under the threshold of " + spell(cfg.NoOpLoop) + " on one object.",
		},
	}
	all := thresholds{list: append(list, givenForLoad(cfg)...), configured: cfg, given: cfg.Given, minSpan: cfg.MinSpan, maxMarks: cause.MinMarks}
	for _, t := range all.list {
		all.maxMarks = max(all.maxMarks, t.limit.Count+1)
	}
	return all
}

// givenForLoad returns a threshold for each pattern that --config sets, and that is otherwise judged as load.
func givenForLoad(cfg config.Thresholds) (list []threshold) {
	add := func(p model.Pattern, limit config.Threshold, counts func(turn) bool) {
		if cfg.Given[string(p)] {
			list = append(list, threshold{
				key: string(p), counts: func(t turn) bool { return t.Pattern == p && counts(t) }, limit: limit, severity: model.Warning, harm: model.Load, pattern: p,
				below: "It is under the threshold of " + spell(limit) + " on one object that --config sets for " + string(p) + ".",
			})
		}
	}
	for _, p := range []model.Pattern{model.TimestampLoop, model.FlipFlop, model.VolatileValue} {
		add(p, cfg.For(p), isLoad)
	}
	// Conflicts are part of a healthy controller's day. Other refusals do not end by retrying, and get ten times as long.
	isConflict := func(t turn) bool { return strings.HasSuffix(t.Status, "Conflict") }
	add(model.RejectedLoop, cfg.RejectedLoop, isConflict)
	add(model.RejectedLoop, config.Threshold{Count: cfg.RejectedLoop.Count, Within: 10 * cfg.RejectedLoop.Within}, func(t turn) bool { return !isConflict(t) })
	return list
}

func spell(t config.Threshold) string {
	within := strings.Replace(strings.Replace(t.Within.String(), "m0s", "m", 1), "h0m", "h", 1)
	return fmt.Sprintf("%d in %s", t.Count, within)
}

func isSteady(l *loop, _ turn) bool { return l.rhythm.Steady }

// isOffTimer waits until the drive is known, since one pass of a timer may be many writes.
func isOffTimer(l *loop, _ turn) bool { return l.rhythm.Settled && l.rhythm.Drive != model.Timer }

// isMutual is false where one party only ever resets what another moves on, as when a scaler idles a workload.
func isMutual(l *loop, _ turn) bool { return l.undoers() > 1 }

// copiesKeepTime leaves copies that come fast and stay to the runaway threshold, which gives a scale-up time to end.
func copiesKeepTime(l *loop, t turn) bool {
	return l.rhythm.Steady && (t.replaces() || l.rhythm.Drive == model.Timer)
}

func hasOnlyGrown(times int) func(*loop, turn) bool {
	return func(_ *loop, t turn) bool { return t.Before.Grown >= times }
}

// keyOf names the threshold in --config that is about a turn.
func keyOf(t turn) string {
	switch {
	case t.Family == nil || t.Family.SameName:
		return string(t.Pattern)
	case t.replaces() || t.Object.IsEvent():
		return ""
	default:
		return string(config.Runaway)
	}
}

// counting returns the thresholds that a turn counts toward.
func (all *thresholds) counting(t turn) (set thresholdSet) {
	for i := range all.list {
		if all.list[i].counts(t) {
			set |= 1 << i
		}
	}
	return set
}

// reached returns the verdict of the thresholds that a loop has reached. One that --config sets is the only one that can raise it.
func (all *thresholds) reached(l *loop, t turn, counts thresholdSet) (v verdict) {
	key := keyOf(t)
	mayRaise := !all.given[key]
	for i := range all.list {
		th := &all.list[i]
		if counts&(1<<i) == 0 || !l.reaches(1<<i, th.limit, all.spanOf(th)) || th.requires != nil && !th.requires(l, t) {
			continue
		}
		mayRaise = mayRaise || th.key == key
		// A fight over an order or a spelling takes the name of that waste once it is fast enough to be raised as such.
		if v.raise(th.severity, th.harm); th.pattern != "" {
			v.pattern = th.pattern
		}
	}
	if !mayRaise {
		return verdict{}
	}
	return v
}

func (all *thresholds) spanOf(th *threshold) time.Duration {
	return all.minSpan * time.Duration(max(1, th.spans))
}

const tooShortReason = "It is frequent enough, but has not gone on for long enough to tell a loop from a burst."

// nearest says why turns that count toward these thresholds have not been raised.
func (all *thresholds) nearest(l *loop, counts thresholdSet) reason {
	for i := range all.list {
		if th := &all.list[i]; counts&(1<<i) != 0 && th.requires == nil && l.reaches(1<<i, th.limit, 0) && !l.reaches(1<<i, th.limit, all.spanOf(th)) {
			return reason{tooShortReason, belowThreshold}
		}
	}
	why := reason{loadReason, belowThreshold}
	for i := len(all.list) - 1; i >= 0; i-- {
		if th := &all.list[i]; counts&(1<<i) != 0 && th.below != "" {
			if why.text = th.below; all.given[th.key] {
				break
			}
		}
	}
	return why
}

// verdict is a loop that has passed a threshold with its latest turn.
type verdict struct {
	loop     *loop
	turn     turn
	severity model.Severity
	harm     model.Harm
	pattern  model.Pattern
	parties  []string
	accepted *model.Acceptance
}

func (v *verdict) raise(severity model.Severity, harm model.Harm) {
	if v.severity != model.Warning {
		v.severity = severity
	}
	v.harm = graver(v.harm, harm)
}

func (v verdict) complete(l *loop, t turn) verdict {
	if v.severity == "" {
		return v
	}
	if v.loop, v.turn = l, t; v.pattern == "" {
		v.pattern = l.mainPattern()
	}
	if restartsPods(t) {
		v.harm = model.PodsRestart
	}
	v.parties = l.partiesTo(v.pattern)
	return v
}

func graver(a, b model.Harm) model.Harm {
	if b.Gravity() > a.Gravity() {
		return b
	}
	return a
}
