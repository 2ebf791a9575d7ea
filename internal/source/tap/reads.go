package tap

import (
	"slices"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
)

const (
	// watchWithin is how soon after its LIST a cache begins to watch.
	watchWithin  = 3 * time.Second
	maxHeldLists = 1 << 10
)

// heldList is a LIST that may have filled a cache, which shows when a watch follows it.
type heldList struct {
	model.Request
	selector uint64
	ended    time.Time
}

// countQuery tells the sink of a read, an access review or a token request. It ignores any other request.
func (a *analysis) countQuery(x *exchange) {
	status := request.Status{Code: x.code}
	q := model.Query{
		Time:        x.sent,
		Object:      x.Object,
		By:          x.requester(),
		Verb:        x.verb,
		Subresource: x.subresource,
		Selector:    request.SelectorHash(x.parameters),
		IsPartial:   request.IsPartial(x.parameters, status),
	}
	if x.verb == "watch" {
		q.By.Waited = 0
	}
	if request.IsQuery(&q, status) && a.takes(q.Object) {
		a.opts.Sink.Queried(q)
	}
}

func (a *analysis) get(x *exchange) {
	object := a.parse(x.responseBody)
	r := x.summary(model.Read)
	r.Election = isElection(x.Object, object)
	if r.Election {
		r.LeaseDuration = leaseDuration(object)
	} else {
		a.countQuery(x)
	}
	if s, ok := a.readObject(x.target, object, x.ended); ok {
		r.Object = s.Object
		a.hold(s.Event, rankRead, func() { a.learnFromRead(s) })
	}
	a.observe(r)
}

// learnFromRead takes a version that a read has shown. If it is newer than the last, another party has written.
// That write is counted, or a controller that watches nothing would seem to fight with itself.
func (a *analysis) learnFromRead(s seenObject) {
	u := a.learn(s)
	if u.OldJSON == "" || u.JSON == "" || !a.countsOthersWrites(s) {
		return
	}
	// Any number of writes may lie between the two versions, so what looks like waste need not be.
	w := a.opts.Sink.Describe(u)
	if w != nil && !w.Class.Wasted() {
		a.opts.Sink.Updated(u)
	}
}

// list tells the observers of one LIST for all its pages.
func (a *analysis) list(x *exchange) {
	a.countQuery(x)
	if x.parameters.Get("continue") != "" {
		if i := a.matchingList(x); i >= 0 {
			a.heldLists[i].ended = x.ended
		}
		return
	}
	if len(a.heldLists) == maxHeldLists {
		a.observe(a.heldLists[0].Request)
		a.heldLists = a.heldLists[1:]
	}
	list := heldList{Request: x.summary(model.Read), selector: request.SelectorHash(x.parameters), ended: x.ended}
	a.heldLists = append(a.heldLists, list)
}

// matchingList returns the index of the latest held LIST by the same controller for the same objects, or -1.
func (a *analysis) matchingList(x *exchange) int {
	selector := request.SelectorHash(x.parameters)
	for i, list := range slices.Backward(a.heldLists) {
		isSameCollection := list.Group == x.Group && list.Resource == x.Resource && list.Namespace == x.Namespace
		if isSameCollection && list.selector == selector && list.Controller == x.controller {
			return i
		}
	}
	return -1
}

// releaseLists reports the LISTs that no watch has followed as uncached reads.
func (a *analysis) releaseLists(until time.Time) {
	a.heldLists = slices.DeleteFunc(a.heldLists, func(list heldList) bool {
		isDue := !list.ended.After(until)
		if isDue {
			a.observe(list.Request)
		}
		return isDue
	})
}
