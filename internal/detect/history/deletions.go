package history

import (
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

const maxDeletions = 4096

// Deletions remembers the latest objects to be deleted, until one of the same name is created.
type Deletions struct {
	byName  *simplelru.LRU[uint64, model.Deletion]
	evicted func()
}

// NewDeletions calls evicted for each deletion that has to make room.
func NewDeletions(evicted func()) *Deletions {
	return &Deletions{byName: bounded.NewLRU[uint64, model.Deletion](maxDeletions, nil), evicted: evicted}
}

func nameKey(o *model.Object) uint64 { return bounded.Hash(o.Group, o.Resource, o.Namespace, o.Name) }

// Add notes a deletion.
func (d *Deletions) Add(o *model.Object, deletion model.Deletion) {
	if d.byName.Add(nameKey(o), deletion) {
		d.evicted()
	}
}

// Forget notes that the name is in use again.
func (d *Deletions) Forget(o *model.Object) { d.byName.Remove(nameKey(o)) }

// Find looks an object up by its resource, namespace and name.
func (d *Deletions) Find(o *model.Object) (model.Deletion, bool) { return d.byName.Peek(nameKey(o)) }
