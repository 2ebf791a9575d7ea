package classify

import (
	"slices"

	"churn-exporter/internal/record"
)

var (
	bookkeeping    = Verdict{record.NoOp, record.Bookkeeping}
	equivalent     = Verdict{record.NoOp, record.Equivalent}
	idleReorder    = Verdict{record.NoOp, record.Reorder}
	heartbeat      = Verdict{record.TimestampOnly, record.Heartbeat}
	timestamp      = Verdict{record.TimestampOnly, record.Timestamp}
	realEquivalent = Verdict{record.Real, record.Equivalent}
	realTimestamp  = Verdict{record.Real, record.Timestamp}
	realReorder    = Verdict{record.Real, record.Reorder}
	generationAck  = Verdict{record.Real, record.GenerationAck}
	volatile       = Verdict{record.Real, record.Volatile}
	changed        = Verdict{record.Real, record.Changed}
)

// gravity lists every verdict on a stored write, lightest first.
var gravity = []Verdict{
	bookkeeping, equivalent, idleReorder,
	heartbeat, timestamp,
	{record.MetadataOnly, record.Timestamp},
	{record.MetadataOnly, record.Reorder},
	{record.MetadataOnly, record.GenerationAck},
	{record.MetadataOnly, record.Volatile},
	{record.MetadataOnly, record.Changed},
	realEquivalent, realTimestamp, realReorder, generationAck, volatile, changed,
}

// Gravity ranks a verdict. A write takes the highest among its differences.
func (v Verdict) Gravity() int { return slices.Index(gravity, v) }

func graver(a, b Verdict) Verdict {
	if a != b && b.Gravity() > a.Gravity() {
		return b
	}
	return a
}
