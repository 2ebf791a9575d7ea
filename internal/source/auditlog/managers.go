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
	// maxEntryAge is how far the time in a request's own managedFields entry may be from that of the request.
	// It allows for the request's duration, and for the entry's whole seconds.
	maxEntryAge = 5 * time.Second
	// managerBytes is for the managedFields of all objects, compressed.
	managerBytes = 32 << 20
	// maxClients bounds the clients that are tracked, and maxUsages the usages of each.
	maxClients = 5000
	maxUsages  = 64
)

// managers recovers the fieldManager parameter where a log leaves it out. A stored write
// shows it in managedFields. Any other takes the name that the same client's stored
// writes have, and failing that keeps the name of its User-Agent.
type managers struct {
	// objects holds each one's last managedFields, as an object with nothing else in it.
	objects *latest.Store[struct{}]
	usages  *simplelru.LRU[client, []usage]
	// mostWrites is, for each manager, the largest count that any client has for it.
	mostWrites map[string]int
	old, next  rawjson.Doc
}

type client struct{ program, user string }

// usage counts the stored writes that a client made with one kind of request, under one manager name.
type usage struct {
	manager     string
	requestKind requestKind
	writes      int
}

// requestKind tells apart the requests of a client that has several manager names.
type requestKind struct {
	resource, subresource, verb string
	isApply                     bool
}

func newManagers() *managers {
	return &managers{
		objects:    latest.NewStore[struct{}](managerBytes),
		usages:     bounded.NewLRU[client, []usage](maxClients, nil),
		mostWrites: map[string]int{},
	}
}

// rewind forgets the objects, and keeps what was learned from them.
func (m *managers) rewind() {
	m.objects = latest.NewStore[struct{}](managerBytes)
	for _, usages := range m.usages.Values() {
		for _, u := range usages {
			m.mostWrites[u.manager] = max(m.mostWrites[u.manager], writesAs(u.manager, usages))
		}
	}
}

func writesAs(manager string, usages []usage) (writes int) {
	for _, u := range usages {
		if u.manager == manager {
			writes += u.writes
		}
	}
	return writes
}

// belongsToOther is true of a name that a client seemed to use once or twice, and that another client uses more.
// A dropped write looks like that when it is the first to return a version whose own write the log lacks.
func (m *managers) belongsToOther(manager string, usages []usage) bool {
	const maxCoincidences = 2
	writes := writesAs(manager, usages)
	return writes <= maxCoincidences && writes < m.mostWrites[manager]
}

func (r *record) client() client { return client{r.By.Controller, r.By.User} }
func (r *record) requestKind() requestKind {
	return requestKind{r.Resource, r.Subresource, r.Verb, r.isApply}
}

// learn counts the name under which a write was stored, if that shows.
func (m *managers) learn(r *record) {
	manager, _ := m.storedAs(r)
	if manager == "" {
		return
	}
	usages, _ := m.usages.Get(r.client())
	i := slices.IndexFunc(usages, func(u usage) bool { return u.manager == manager && u.requestKind == r.requestKind() })
	if i >= 0 {
		usages[i].writes++
	} else if len(usages) < maxUsages {
		m.usages.Add(r.client(), append(usages, usage{manager, r.requestKind(), 1}))
	}
}

// complete names the writer, and marks an update that created its object.
func (m *managers) complete(r *record) {
	if !r.lacksParameters {
		return
	}
	manager, entries := m.storedAs(r)
	usages, _ := m.usages.Get(r.client())
	isCertain := r.Created || r.BasedOn != "" && r.BasedOn != r.ResourceVersion
	if manager == "" || !isCertain && m.belongsToOther(manager, usages) {
		manager = m.usualName(r, entries, usages)
	}
	r.By.Controller = cmp.Or(manager, r.By.Controller)
}

// storedAs returns the manager under which r was stored, if that shows, and the response's entries.
func (m *managers) storedAs(r *record) (string, []fieldpath.Entry) {
	object, err := m.next.Parse(r.JSON)
	if err != nil || r.Subresource == "scale" || r.Verb == "delete" {
		return "", nil
	}
	metadata := object.Get("metadata")
	entries := fieldpath.Entries(object)
	isFresh := func(stamp string) bool { return r.Time.Sub(timestamp.Zoned(stamp)).Abs() <= maxEntryAge }
	var earlier []fieldpath.Entry
	switch before := m.objects.Get(r.Object); {
	case before != nil && before.UID == r.UID:
		if before.ResourceVersion == r.ResourceVersion || model.IsOlder(r.ResourceVersion, before.ResourceVersion) {
			return "", entries
		}
		old, _ := m.old.Parse(before.JSON()) // it was parsed before
		earlier = fieldpath.Entries(old)
	case r.isApply && r.Subresource == "" && len(entries) == 1 && isFresh(text(metadata, "creationTimestamp")):
		r.Created = true
	case !r.Created && (r.BasedOn == "" || r.BasedOn == r.ResourceVersion):
		// With no earlier version, nothing shows that it was stored.
		earlier = entries
	}
	m.objects.Put(model.Event{
		Object: r.Object, ResourceVersion: r.ResourceVersion,
		JSON: `{"metadata":{"managedFields":` + cmp.Or(metadata.Get("managedFields").Raw(), "[]") + `}}`,
	})
	candidates := slices.DeleteFunc(slices.Clone(entries), func(e fieldpath.Entry) bool { return !r.mayHaveWritten(e) || !isFresh(e.Time) })
	if moved := attribute.Moved(earlier, candidates); len(moved) == 1 {
		return moved[0], entries
	}
	return "", entries
}

func (r *record) mayHaveWritten(e fieldpath.Entry) bool {
	return e.Subresource == r.Subresource && (r.isApply || e.Operation != "Apply")
}

// usualName returns the name that the client gives to writes like r, or "".
func (m *managers) usualName(r *record, entries []fieldpath.Entry, usages []usage) string {
	similarity := func(u usage) int {
		switch {
		case m.belongsToOther(u.manager, usages):
			return 0
		case u.requestKind == r.requestKind():
			return 3
		case u.requestKind.resource == r.Resource && u.requestKind.subresource == r.Subresource:
			return 2
		case slices.ContainsFunc(entries, func(e fieldpath.Entry) bool { return e.Manager == u.manager && r.mayHaveWritten(e) }):
			return 1
		default:
			return 0
		}
	}
	var best usage
	if len(usages) > 0 {
		best = slices.MaxFunc(usages, func(a, b usage) int { return cmp.Or(similarity(a)-similarity(b), a.writes-b.writes) })
	}
	// An apply always leaves an entry, so where there is just one, it is this writer's.
	applies := slices.DeleteFunc(slices.Clone(entries), func(e fieldpath.Entry) bool { return e.Operation != "Apply" || !r.mayHaveWritten(e) })
	isOwn := func(e fieldpath.Entry) bool { return e.Manager == r.By.Controller && r.mayHaveWritten(e) }
	switch {
	case len(applies) == 1 && !slices.ContainsFunc(entries, isOwn):
		return strings.Clone(applies[0].Manager)
	case best.manager != "" && similarity(best) > 0:
		return best.manager
	default:
		return ""
	}
}
