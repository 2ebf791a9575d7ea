package file

import "churn-exporter/internal/model"

type changeKind byte

const (
	updated changeKind = iota
	created
	deleted
	// missed is a version that any number of unseen writes may have led to.
	missed
)

// change is one thing that a recording or a dump shows to have happened to an object.
// Only an update has the fields of the old version.
type change struct {
	model.Update
	kind changeKind
}

func (c *change) sendTo(sink *period) {
	switch c.kind {
	case updated:
		sink.Updated(c.Update)
	case created:
		sink.Created(c.Event)
	case deleted:
		sink.Deleted(c.Event)
	case missed:
		sink.missed(c.Event)
	}
}
