package pipeline

import (
	"time"

	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// Revisions returns what each writer has left for etcd to compact, the most first.
func (s *State) Revisions(filter model.Filter, now time.Time) []model.Holding {
	filter = s.withDirectory(filter)
	return locked(s, func() []model.Holding { return s.rates.Revisions(filter, now) })
}

// creationOf says who made the object of a deletion, and how large it was.
func (s *State) creationOf(op *operation.Operation) model.Creation {
	creator := attribute.LikelyCreator(rawjson.Fragment(op.After.Object.Get("metadata").Raw()))
	return model.Creation{Object: *op.Object, Controller: s.identities.Label(model.Sanitize(creator)), Bytes: len(op.After.Object.Raw())}
}

// Label returns the controller label of a field manager.
func (p *Pipeline) Label(manager string) string { return p.state.identities.Label(manager) }
