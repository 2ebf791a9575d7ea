package classify

import (
	"slices"

	"churn-exporter/internal/model"
)

var (
	bookkeeping    = Classification{model.NoOp, model.Bookkeeping}
	equivalent     = Classification{model.NoOp, model.Equivalent}
	noOpReorder    = Classification{model.NoOp, model.Reorder}
	heartbeat      = Classification{model.TimestampOnly, model.Heartbeat}
	restamped      = Classification{model.TimestampOnly, model.Timestamp}
	realEquivalent = Classification{model.Real, model.Equivalent}
	realTimestamp  = Classification{model.Real, model.Timestamp}
	realReorder    = Classification{model.Real, model.Reorder}
	generationAck  = Classification{model.Real, model.GenerationAck}
	volatile       = Classification{model.Real, model.Volatile}
	changed        = Classification{model.Real, model.Changed}
)

// gravity lists every classification on a stored write, least severe first.
var gravity = []Classification{
	bookkeeping, equivalent, noOpReorder,
	heartbeat, restamped,
	{model.MetadataOnly, model.Timestamp},
	{model.MetadataOnly, model.Reorder},
	{model.MetadataOnly, model.GenerationAck},
	{model.MetadataOnly, model.Volatile},
	{model.MetadataOnly, model.Changed},
	realEquivalent, realTimestamp, realReorder, generationAck, volatile, changed,
}

// Gravity ranks a classification. A write takes the highest among its differences.
func (v Classification) Gravity() int { return slices.Index(gravity, v) }

func graver(a, b Classification) Classification {
	if a != b && b.Gravity() > a.Gravity() {
		return b
	}
	return a
}
