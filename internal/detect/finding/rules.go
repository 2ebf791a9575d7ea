package finding

import (
	"fmt"
	"strings"
	"time"

	"churn-exporter/internal/config"
	"churn-exporter/internal/detect/proof"
	"churn-exporter/internal/model"
)

// rule raises a track that has reached a threshold.
type rule struct {
	limit config.Threshold
	// severity is empty for a hint.
	severity model.Severity
	harm     model.Harm
	over     scope
	needs    condition
	// spans multiplies minSpan, for a rule that needs the occurrences to go on for longer. Zero counts as one.
	spans int
}

// scope says which occurrences a rule counts.
type scope uint8

const (
	oneObject scope = iota
	// fastObjects sums one writer's objects that each have an occurrence every 10 s, and allObjects all that repeat.
	fastObjects
	allObjects
)

// condition is what must hold of a track beside its count.
type condition uint8

const (
	nothingMore condition = iota
	certain
	steady
	certainOrSteady
)

// table holds the rules for each kind of occurrence. docs/config.md gives it to users.
type table [proof.Kinds][]rule

// untimedCount is the threshold for input that has no times.
const untimedCount = 20

// Hints have no key in --config, since nothing depends on them.
var (
	repeatedHint = config.Threshold{Count: 10, Within: 2 * time.Hour}
	steadyHint   = config.Threshold{Count: 5, Within: 6 * time.Hour}
)

func newTable(t config.Thresholds) *table {
	warn := func(limit config.Threshold, harm model.Harm, needs condition) rule {
		return rule{limit: limit, severity: model.Warning, harm: harm, needs: needs}
	}
	load := func(limit config.Threshold) rule { return warn(limit, model.Load, nothingMore) }
	// A kind that has an info is a warning only once it has reached that too.
	info := func(limit config.Threshold) rule {
		return rule{limit: limit, severity: model.Info, harm: model.Load, needs: certain}
	}
	fastInAll := rule{limit: t.ManyObjects, severity: model.Warning, harm: model.Load, over: fastObjects, needs: certain}
	inAll := rule{limit: t.AllObjects, severity: model.Warning, harm: model.Load, over: allObjects, needs: certain}
	hintIfRepeated := rule{limit: repeatedHint}
	hintIfSteady := rule{limit: steadyHint, needs: steady}
	// A batch or a scale-up is given time to end.
	lasting := func(r rule, spans int) rule {
		r.spans = spans
		return r
	}

	return &table{
		// Nothing changed.
		proof.Unchanged: {info(t.NoOpLoop), load(t.Load), fastInAll, inAll},
		proof.Reordered: {info(t.ReorderLoop), load(t.Load), fastInAll, inAll},
		proof.Restamped: {load(t.TimestampLoop), fastInAll, inAll},
		proof.NewID:     {load(t.Load), fastInAll, inAll, hintIfRepeated},
		proof.Heartbeat: {load(t.Heartbeat)},

		// It was undone. A cycle is two writes.
		proof.Undone: {warn(config.Threshold{Count: 2 * t.Fight.Count, Within: t.Fight.Within}, model.ConfigurationUndone, certainOrSteady)},

		// It came back.
		proof.Returned: {load(t.FlipFlop), fastInAll, inAll, hintIfRepeated},
		proof.Reverted: {warn(t.SlowFlipFlop, model.ConfigurationUndone, certainOrSteady), hintIfRepeated},

		// It was made again.
		proof.SameName: {load(t.RecreateLoop), hintIfSteady},
		proof.Replacement: {
			warn(t.RecreateLoop, model.Load, certain), warn(t.Replacements, model.Load, steady), load(t.Load), hintIfSteady, hintIfRepeated,
		},
		proof.Copy: {lasting(warn(t.Runaway, model.StorageFills, nothingMore), 3), lasting(hintIfSteady, 3)},

		// It was asked again.
		proof.Refused: {info(t.SlowRefusals), load(t.RejectedLoop), fastInAll, inAll},
		// kubectl drain asks 12 times a minute, which must stay under the default threshold.
		proof.BlockedEviction: {load(t.BlockedEvictions), lasting(hintIfRepeated, 30)},
		proof.Listed:          {info(t.ReadLoop), load(t.Lists), fastInAll, inAll},
		proof.Fetched:         {load(t.Gets)},
		proof.Reviewed:        {{limit: t.Lists}},

		// Harm that needs no proof.
		proof.Restart: {warn(t.Restarts, model.PodsRestart, certainOrSteady), warn(t.FrequentRestarts, model.PodsRestart, nothingMore), hintIfRepeated},
		proof.Grown:   {warn(t.Growth, model.StorageFills, nothingMore), hintIfRepeated},
		proof.NewValue: {
			load(t.VolatileValue), {limit: t.ManyValues, severity: model.Warning, harm: model.Load, over: allObjects, needs: certain}, hintIfRepeated, hintIfSteady,
		},
		proof.Pile:      {lasting(warn(t.Pile, model.StorageFills, certain), 30), lasting(rule{limit: t.Runaway}, 6)},
		proof.NewObject: {{limit: steadyHint, needs: certainOrSteady}},
	}
}

// bucketsFor is how many buckets a track needs to tell whether it has reached any of its rules.
func bucketsFor(rules []rule) int {
	most := minBuckets
	for _, r := range rules {
		if r.over == oneObject {
			most = max(most, min(r.limit.Count, int(2*r.limit.Within/bucketWidth))+1)
		}
	}
	return most
}

// belowThreshold says why a track with these rules is not raised.
func belowThreshold(kind proof.Kind, rules []rule) string {
	var limits []string
	for _, r := range rules {
		limit := formatLimit(r.limit)
		switch {
		case r.severity == "", r.over == allObjects && kind != proof.NewValue:
			continue
		case r.over != oneObject:
			limit += " in total"
		case r.needs == steady:
			limit += " at a steady period"
		case kind != proof.Copy && kind != proof.Pile:
			limit += " per object"
		}
		if r.severity == model.Info {
			limit = "info at " + limit
		}
		limits = append(limits, limit)
	}
	if limits == nil {
		return "Nothing proves a loop."
	}
	opening := "Below the threshold"
	if kind >= proof.NewValue {
		opening = "Nothing proves a loop, and the load is below the threshold"
	}
	return opening + " (" + strings.Join(limits, ", ") + ")."
}

func formatLimit(t config.Threshold) string {
	if t.Within == time.Minute {
		return fmt.Sprintf("%d/min", t.Count)
	}
	within := strings.Replace(strings.Replace(t.Within.String(), "m0s", "m", 1), "h0m", "h", 1)
	return fmt.Sprintf("%d in %s", t.Count, within)
}
