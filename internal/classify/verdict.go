package classify

import (
	"slices"

	"churn-exporter/internal/model"
)

var (
	bookkeeping    = Verdict{model.NoOp, model.Bookkeeping}
	equivalent     = Verdict{model.NoOp, model.Equivalent}
	noOpReorder    = Verdict{model.NoOp, model.Reorder}
	heartbeat      = Verdict{model.TimestampOnly, model.Heartbeat}
	restamped      = Verdict{model.TimestampOnly, model.Timestamp}
	realEquivalent = Verdict{model.Real, model.Equivalent}
	realTimestamp  = Verdict{model.Real, model.Timestamp}
	realReorder    = Verdict{model.Real, model.Reorder}
	generationAck  = Verdict{model.Real, model.GenerationAck}
	volatile       = Verdict{model.Real, model.Volatile}
	changed        = Verdict{model.Real, model.Changed}
)

// gravity lists every verdict on a stored write, least severe first.
var gravity = []Verdict{
	bookkeeping, equivalent, noOpReorder,
	heartbeat, restamped,
	{model.MetadataOnly, model.Timestamp},
	{model.MetadataOnly, model.Reorder},
	{model.MetadataOnly, model.GenerationAck},
	{model.MetadataOnly, model.Volatile},
	{model.MetadataOnly, model.Changed},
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
