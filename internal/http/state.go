package http

import (
	"context"
	"time"

	"churn-exporter/internal/model"
)

// State is all that the pages and the API read.
type State interface {
	findingReader
	writeReader
	activityReader
	model.Directory
}

type findingReader interface {
	Findings(model.Filter) []model.Finding
	Cleared(model.Filter) []model.Finding
	Accepted(model.Filter) []model.Finding
	Finding(id string) (model.Finding, bool)
}

type writeReader interface {
	Writes(filter model.Filter, limit int) []*model.Write
	Overwrites(filter model.Filter, limit int) []*model.Write
	Deletion(model.Object) (model.Deletion, bool)
	Follow(ctx context.Context, filter model.Filter, cursor string) (model.Batch, error)
}

type activityReader interface {
	Hotspots(model.Filter) []model.Hotspot
	Activity(filter model.Filter, now time.Time, limit int) *model.Activity
	Targets(filter model.Filter, now time.Time) []model.Target
	Revisions(filter model.Filter, now time.Time) []model.Holding
}
