package auditlog

import (
	"slices"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request/latest"
)

// The pairs of resource and namespace that are followed, and the nameless objects in each.
const maxCollections, maxNameless = 1000, 500

// generatedNames makes up for the name that a creation with generateName has only in its response.
// Each gets a stand-in, which also goes to a later deletion of an object that was not seen to
// come. Without that, objects that come and go would seem to pile up.
type generatedNames struct {
	alive *simplelru.LRU[string, []nameless]
	// accounted holds the objects whose deletion is not that of a nameless one: they came with a name, or are gone.
	accounted *simplelru.LRU[string, struct{}]
}

type nameless struct{ standIn, creator string }

func newGeneratedNames() *generatedNames {
	return &generatedNames{
		alive: bounded.NewLRU[string, []nameless](maxCollections, nil), accounted: bounded.NewLRU[string, struct{}](followedObjects, nil),
	}
}

// resolve hands on q or, for the deletion of a collection, the deletions that it may stand for.
func (g *generatedNames) resolve(q *record, take func(*record)) {
	isDeletion := q.Verb == "delete" && !q.Terminating
	if q.Refusal != "" || !q.Created && !isDeletion && q.Verb != deleteCollection {
		take(q)
		return
	}
	collection := latest.Key(model.Object{Group: q.Group, Resource: q.Resource, Namespace: q.Namespace})
	alive, _ := g.alive.Get(collection)
	switch key := latest.Key(q.Object); {
	case q.Verb == deleteCollection:
		g.alive.Remove(collection)
		for _, object := range alive {
			deletion := *q
			deletion.Verb, deletion.Name = "delete", object.standIn
			take(&deletion)
		}
		return
	case q.Created && q.Name == "":
		q.Name = "(generated " + q.id[:min(len(q.id), 8)] + ")"
		g.alive.Add(collection, bounded.Append(alive, nameless{q.Name, q.By.Controller}, maxNameless))
	case isDeletion && len(alive) > 0 && !g.accounted.Contains(key):
		g.accounted.Add(key, struct{}{})
		i := max(0, slices.IndexFunc(alive, func(n nameless) bool { return n.creator == q.By.Controller }))
		q.Name = alive[i].standIn
		g.alive.Add(collection, slices.Delete(alive, i, i+1))
	default:
		g.accounted.Add(key, struct{}{})
	}
	take(q)
}
