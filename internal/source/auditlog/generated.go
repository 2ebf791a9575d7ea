package auditlog

import (
	"slices"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request/latest"
)

const (
	// maxCollections bounds the pairs of resource and namespace that are tracked.
	maxCollections = 1000
	// maxNameless bounds the objects without a known name in each.
	maxNameless = 500
)

// generatedNames makes up for a log without bodies, which lacks the name of an object that was created with generateName.
// Such an object gets a placeholder name. The later deletion of an object whose creation was not seen gets the same
// placeholder, since objects that come and go would otherwise seem to pile up.
type generatedNames struct {
	// alive holds the nameless objects of each collection, oldest first.
	alive *simplelru.LRU[string, []nameless]
	// accounted holds the objects whose deletion is not that of a nameless one: they came with a name, or are gone.
	accounted *simplelru.LRU[string, struct{}]
}

type nameless struct{ placeholder, creator string }

func newGeneratedNames() *generatedNames {
	return &generatedNames{
		alive:     bounded.NewLRU[string, []nameless](maxCollections, nil),
		accounted: bounded.NewLRU[string, struct{}](maxTrackedObjects, nil),
	}
}

// resolve hands on r or, for the deletion of a collection, the deletions that it may stand for.
func (g *generatedNames) resolve(r *record, take func(*record)) {
	isDeletion := r.Verb == "delete" && !r.Terminating
	createsOrDeletes := r.Created || isDeletion || r.Verb == deleteCollection
	if r.Refusal != "" || !createsOrDeletes {
		take(r)
		return
	}
	collection := latest.Key(model.Object{Group: r.Group, Resource: r.Resource, Namespace: r.Namespace})
	alive, _ := g.alive.Get(collection)
	switch key := latest.Key(r.Object); {
	case r.Verb == deleteCollection:
		g.alive.Remove(collection)
		for _, object := range alive {
			deletion := *r
			deletion.Verb = "delete"
			deletion.Name = object.placeholder
			take(&deletion)
		}
		return
	case r.Created && r.Name == "":
		r.Name = "(generated " + r.id[:min(len(r.id), 8)] + ")"
		g.alive.Add(collection, bounded.Append(alive, nameless{r.Name, r.By.Controller}, maxNameless))
	case isDeletion && len(alive) > 0 && !g.accounted.Contains(key):
		g.accounted.Add(key, struct{}{})
		// The deleter's own oldest object is the best guess, and otherwise the oldest of all.
		i := max(0, slices.IndexFunc(alive, func(n nameless) bool { return n.creator == r.By.Controller }))
		r.Name = alive[i].placeholder
		g.alive.Add(collection, slices.Delete(alive, i, i+1))
	default:
		g.accounted.Add(key, struct{}{})
	}
	take(r)
}
