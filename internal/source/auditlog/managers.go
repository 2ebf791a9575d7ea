package auditlog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request/latest"
)

const (
	// fresh allows for a request's duration, and for the whole seconds of managedFields.
	fresh = 5 * time.Second
	// managerBytes is for the managedFields of all objects, compressed.
	managerBytes = 32 << 20
	// The clients that are followed, and the uses of each.
	maxClients, maxUses = 5000, 64
)

// managers recovers the fieldManager parameter where a log leaves it out. A stored write
// shows it in managedFields. Any other takes the name that the same client's stored
// writes have, and failing that keeps the name of its User-Agent.
type managers struct {
	// objects holds each one's last managedFields, as an object with nothing else in it.
	objects *latest.Store[struct{}]
	uses    *simplelru.LRU[client, []use]
	// mostWrites is, for each manager, the largest count that any client has for it.
	mostWrites map[string]int
	old, next  rawjson.Doc
}

type client struct{ program, user string }

// use counts the stored writes that a client made in one way under one name.
type use struct {
	manager string
	way     way
	writes  int
}

// way tells apart the names of a client that has several.
type way struct {
	resource, subresource, verb string
	isApply                     bool
}

func newManagers() *managers {
	return &managers{uses: bounded.NewLRU[client, []use](maxClients, nil), objects: latest.NewStore[struct{}](managerBytes), mostWrites: map[string]int{}}
}

// rewind forgets the objects, and keeps what was learned from them.
func (m *managers) rewind() {
	m.objects = latest.NewStore[struct{}](managerBytes)
	for _, uses := range m.uses.Values() {
		for _, u := range uses {
			m.mostWrites[u.manager] = max(m.mostWrites[u.manager], writesAs(u.manager, uses))
		}
	}
}

func writesAs(manager string, uses []use) (writes int) {
	for _, u := range uses {
		if u.manager == manager {
			writes += u.writes
		}
	}
	return writes
}

// isBorrowed is true of a name that a client seemed to use once or twice, and that is mostly another's.
// A dropped write looks like that when it is the first to return a version whose own write the log lacks.
func (m *managers) isBorrowed(manager string, uses []use) bool {
	const chance = 2
	writes := writesAs(manager, uses)
	return writes <= chance && writes < m.mostWrites[manager]
}

func (q *record) client() client { return client{q.By.Controller, q.By.User} }
func (q *record) way() way       { return way{q.Resource, q.Subresource, q.Verb, q.isApply} }

func (m *managers) learn(q *record) {
	manager, _ := m.follow(q)
	if manager == "" {
		return
	}
	uses, _ := m.uses.Get(q.client())
	if i := slices.IndexFunc(uses, func(u use) bool { return u.manager == manager && u.way == q.way() }); i >= 0 {
		uses[i].writes++
	} else if len(uses) < maxUses {
		m.uses.Add(q.client(), append(uses, use{manager, q.way(), 1}))
	}
}

// complete names the writer, and marks an update that created its object.
func (m *managers) complete(q *record) {
	if !q.lacksParameters {
		return
	}
	manager, entries := m.follow(q)
	uses, _ := m.uses.Get(q.client())
	isCertain := q.Created || q.BasedOn != "" && q.BasedOn != q.ResourceVersion
	if manager == "" || !isCertain && m.isBorrowed(manager, uses) {
		manager = m.usual(q, entries, uses)
	}
	q.By.Controller = cmp.Or(manager, q.By.Controller)
}

// follow returns the manager under which q was stored, if that shows, and the response's entries.
func (m *managers) follow(q *record) (string, []fieldpath.Entry) {
	object, err := m.next.Parse(q.JSON)
	if err != nil || q.Subresource == "scale" || q.Verb == "delete" {
		return "", nil
	}
	metadata, entries := object.Get("metadata"), fieldpath.Entries(object)
	isFresh := func(stamp string) bool { return q.Time.Sub(timestamp.Zoned(stamp)).Abs() <= fresh }
	var earlier []fieldpath.Entry
	switch before := m.objects.Get(q.Object); {
	case before != nil && before.UID == q.UID:
		if before.ResourceVersion == q.ResourceVersion || model.IsOlder(q.ResourceVersion, before.ResourceVersion) {
			return "", entries
		}
		old, _ := m.old.Parse(before.JSON()) // it was parsed before
		earlier = fieldpath.Entries(old)
	case q.isApply && q.Subresource == "" && len(entries) == 1 && isFresh(text(metadata, "creationTimestamp")):
		q.Created = true
	case !q.Created && (q.BasedOn == "" || q.BasedOn == q.ResourceVersion):
		// With no earlier version, nothing shows that it was stored.
		earlier = entries
	}
	m.objects.Put(model.Event{
		Object: q.Object, ResourceVersion: q.ResourceVersion,
		JSON: `{"metadata":{"managedFields":` + cmp.Or(metadata.Get("managedFields").Raw(), "[]") + `}}`,
	})
	candidates := slices.DeleteFunc(slices.Clone(entries), func(e fieldpath.Entry) bool { return !q.mayHaveMade(e) || !isFresh(e.Time) })
	if moved := attribute.Moved(earlier, candidates); len(moved) == 1 {
		return moved[0], entries
	}
	return "", entries
}

func (q *record) mayHaveMade(e fieldpath.Entry) bool {
	return e.Subresource == q.Subresource && (q.isApply || e.Operation != "Apply")
}

// usual returns the name that the client gives to writes like q, or "".
func (m *managers) usual(q *record, entries []fieldpath.Entry, uses []use) string {
	likeness := func(u use) int {
		switch {
		case m.isBorrowed(u.manager, uses):
			return 0
		case u.way == q.way():
			return 3
		case u.way.resource == q.Resource && u.way.subresource == q.Subresource:
			return 2
		case slices.ContainsFunc(entries, func(e fieldpath.Entry) bool { return e.Manager == u.manager && q.mayHaveMade(e) }):
			return 1
		default:
			return 0
		}
	}
	var best use
	if len(uses) > 0 {
		best = slices.MaxFunc(uses, func(a, b use) int { return cmp.Or(likeness(a)-likeness(b), a.writes-b.writes) })
	}
	// An apply always leaves an entry, so where there is just one, it is this writer's.
	applies := slices.DeleteFunc(slices.Clone(entries), func(e fieldpath.Entry) bool { return e.Operation != "Apply" || !q.mayHaveMade(e) })
	isOwn := func(e fieldpath.Entry) bool { return e.Manager == q.By.Controller && q.mayHaveMade(e) }
	switch {
	case len(applies) == 1 && !slices.ContainsFunc(entries, isOwn):
		return strings.Clone(applies[0].Manager)
	case best.manager != "" && likeness(best) > 0:
		return best.manager
	default:
		return ""
	}
}
