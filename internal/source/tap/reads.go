package tap

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
)

const (
	// watchWithin is how soon after its LIST a cache begins to watch.
	watchWithin  = 3 * time.Second
	maxHeldLists = 1 << 10
)

// heldList is a LIST of which it is not yet known whether it filled a cache.
type heldList struct {
	model.Request
	selection uint64
	ended     time.Time
}

func selectionOf(t target, query url.Values) uint64 {
	return xxhash.Sum64String(strings.Join([]string{t.Group, t.Resource, t.Namespace, query.Get("labelSelector"), query.Get("fieldSelector")}, "\x00"))
}

// countQuery tells the sink of a read, an access review or a token request.
func (a *analysis) countQuery(x *exchange) {
	q := model.Query{
		Time:        x.sent,
		Object:      x.Object,
		By:          model.Requester{Controller: x.controller},
		Verb:        x.verb,
		Subresource: x.subresource,
		Selector:    request.SelectorHash(x.parameters),
	}
	if x.verb != "watch" {
		q.Duration = x.ended.Sub(x.sent)
	}
	isLock := x.verb == "get" && isElection(x.Object, x.response)
	if request.IsQuery(&q, x.parameters, x.code) && !isLock && a.takes(q.Object) {
		a.opts.Sink.Queried(q)
	}
}

func (a *analysis) read(x *exchange) {
	switch x.verb {
	case "get":
		a.get(x)
	case "list":
		a.list(x)
	default:
		a.watch(x)
	}
}

func (a *analysis) get(x *exchange) {
	r := x.summary(model.Read)
	if r.Election = isElection(x.Object, x.response); r.Election {
		r.LeaseDuration = heldFor(x.response)
	}
	if s, ok := a.sight(x.target, string(x.response)); ok {
		r.Object, s.Time = s.Object, x.ended
		a.held.add(s.Event, rankRead, func() { a.found(s) })
	}
	a.observe(r)
}

// found takes a version that a read has shown. If it is newer than the last, another party has written,
// and a controller that watches nothing would otherwise seem to fight with itself.
func (a *analysis) found(s sighting) {
	u := model.Update{Event: s.Event}
	u.OldResourceVersion, u.OldJSON = a.previous(s)
	if !a.learn(s) || u.OldJSON == "" || u.JSON == "" || !a.passesOn(s.Object, s.partial) {
		return
	}
	// Any number of writes may lie between the two versions, so what looks like waste need not be.
	if w := a.opts.Sink.Describe(u); w != nil && !w.Class.Wasted() {
		a.opts.Sink.Updated(u)
	}
}

// list counts the pages of one LIST as one.
func (a *analysis) list(x *exchange) {
	if x.continues {
		if i := a.lastList(x); i >= 0 {
			a.lists[i].ended = x.ended
		}
		return
	}
	if len(a.lists) == maxHeldLists {
		a.observe(a.lists[0].Request)
		a.lists = a.lists[1:]
	}
	a.lists = append(a.lists, heldList{x.summary(model.Read), x.selection, x.ended})
}

func (a *analysis) lastList(x *exchange) int {
	for i, list := range slices.Backward(a.lists) {
		if list.selection == x.selection && list.Controller == x.controller {
			return i
		}
	}
	return -1
}

func (a *analysis) watch(x *exchange) {
	a.observe(x.summary(model.Cached))
	if x.code != http.StatusOK {
		return
	}
	// Restoring etcd turns resourceVersions back, and ends every watch.
	state := a.resource(x.target)
	state.newest, state.watchedTo, state.watched = 0, 0, true
	if i := a.lastList(x); i >= 0 && x.initial == noInitialEvents {
		list := a.lists[i]
		a.lists, list.Outcome = slices.Delete(a.lists, i, i+1), model.Cached
		a.observe(list.Request)
		a.filled(x, list.ended)
	} else if x.initial != noInitialEvents {
		a.filled(x, x.ended)
	}
}

func (a *analysis) filled(x *exchange, at time.Time) {
	if a.takes(x.Object) {
		a.announce(model.Delivery{Time: at, Type: model.DeliveredList, Object: x.Object, Watcher: x.controller})
	}
}

func (a *analysis) releaseLists(until time.Time) {
	a.lists = slices.DeleteFunc(a.lists, func(list heldList) bool {
		isDue := !list.ended.After(until)
		if isDue {
			a.observe(list.Request)
		}
		return isDue
	})
}
