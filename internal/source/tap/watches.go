package tap

import (
	"net/http"
	"net/url"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// initialEvents says whether a watch is still sending the objects that existed before it, and how those events end.
type initialEvents int

const (
	noInitialEvents initialEvents = iota
	// untilBookmark is a streaming list.
	untilBookmark
	// untilPause is a watch without a starting point, whose initial events have no marked end.
	untilPause
)

func initialEventsOf(parameters url.Values) initialEvents {
	switch from := parameters.Get("resourceVersion"); {
	case parameters.Get("sendInitialEvents") == "true":
		return untilBookmark
	case !parameters.Has("sendInitialEvents") && (from == "" || from == "0"):
		return untilPause
	}
	return noInitialEvents
}

// watch takes the opening of a watch.
func (a *analysis) watch(x *exchange) {
	a.countQuery(x)
	a.observe(x.summary(model.Cached))
	if x.code != http.StatusOK && x.code != http.StatusSwitchingProtocols {
		return
	}
	state := a.resource(x.target)
	state.isWatched = true
	// Restoring etcd turns resourceVersions back, and ends every watch.
	state.newest = 0
	state.watchedTo = 0

	if x.initial != noInitialEvents {
		x.lastInitial = x.ended
		a.announceCacheFilled(x, x.ended)
		return
	}
	i := a.matchingList(x)
	if i < 0 {
		return
	}
	list := a.heldLists[i]
	a.heldLists = slices.Delete(a.heldLists, i, i+1)
	// The watch starts from the LIST's version, which has just been seen to exist.
	state.newest = model.VersionNumber(x.parameters.Get("resourceVersion"))
	list.Outcome = model.Cached
	a.observe(list.Request)
	a.announceCacheFilled(x, list.ended)
}

func (a *analysis) announceCacheFilled(x *exchange, at time.Time) {
	if a.takes(x.Object) {
		isStreaming := x.initial == untilBookmark
		a.announce(model.Delivery{Time: at, Type: model.DeliveredList, Object: x.Object, Watcher: x.controller, Incomplete: isStreaming})
	}
}

func (m itemReceived) deliver(a *analysis) {
	item := a.parse(m.json)
	switch m.verb {
	case "watch":
		a.watchEvent(m.exchange, item, m.at)
	case "deletecollection":
		a.deletedInCollection(m.exchange, item, m.at)
	default:
		a.listItem(m.exchange, item, m.at)
	}
}

func (a *analysis) listItem(x *exchange, object rawjson.Value, at time.Time) {
	if s, ok := a.readObject(x.target, object, at); ok {
		if a.opts.Listed != nil {
			a.opts.Listed(s.Object)
		}
		a.hold(s.Event, rankRead, func() { a.learnFromRead(s) })
	}
}

func (a *analysis) watchEvent(x *exchange, event rawjson.Value, at time.Time) {
	eventType := event.Get("type").Text()
	object := event.Get("object")
	if x.isInitialEvent(eventType, at) {
		endMark := object.Get("metadata").Get("annotations").Get(metav1.InitialEventsAnnotationKey)
		if eventType == "BOOKMARK" && endMark.Text() == "true" {
			x.initial = noInitialEvents
			a.announceCacheFilled(x, at)
		}
		a.listItem(x, object, at)
		return
	}
	s, ok := a.readObject(x.target, object, at)
	if !ok {
		return
	}
	state := a.resource(x.target)
	state.watchedTo = max(state.watchedTo, model.VersionNumber(s.ResourceVersion))
	a.version(versionOf(s.Event)).watched = true
	a.hold(s.Event, rankWatch, func() { a.learnFromWatch(s, deliveryType(eventType), x.controller) })
}

// isInitialEvent must be called for each event of a watch, in order.
func (x *exchange) isInitialEvent(eventType string, at time.Time) bool {
	const pause = time.Second
	if x.initial == untilPause && (eventType != "ADDED" || at.Sub(x.lastInitial) > pause) {
		x.initial = noInitialEvents
	}
	x.lastInitial = at
	return x.initial != noInitialEvents
}

func deliveryType(eventType string) model.DeliveryType {
	switch eventType {
	case "ADDED":
		return model.DeliveredCreation
	case "DELETED":
		return model.DeliveredDeletion
	default:
		return model.DeliveredUpdate
	}
}

// learnFromWatch records the version that a watch has brought, and tells the observers whose write it was.
func (a *analysis) learnFromWatch(s seenObject, deliveryType model.DeliveryType, watcher string) {
	var update model.Update
	key := versionOf(s.Event)
	if deliveryType == model.DeliveredDeletion {
		key = deletionOf(s.Event)
		a.objects.Forget(s.Object)
		a.metadata.Forget(s.Object)
	} else {
		update = a.learn(s)
	}
	v := a.version(key)
	if v.announced {
		// Another watch of the same controller has brought it.
		return
	}
	v.announced = true

	d := model.Delivery{Time: s.Time, Type: deliveryType, Object: s.Object, Watcher: watcher, Own: v.by != nil}
	if d.Own {
		d.Writer = v.by.Controller
		d.Effect = v.effect
	} else {
		d.Writer, d.Effect = a.othersWrite(s, deliveryType, update)
	}
	if !s.isElection {
		a.announce(d)
	}
}

// othersWrite describes a write that did not pass the tap, and hands it to the sink if it counts.
func (a *analysis) othersWrite(s seenObject, deliveryType model.DeliveryType, u model.Update) (writer string, effect model.Effect) {
	writer = model.Unknown
	effect = assumedChange(s.ownerUID)
	switch {
	case deliveryType == model.DeliveredCreation:
		if object, err := rawjson.Parse(s.JSON); err == nil {
			writer = model.Sanitize(attribute.Creator(fieldpath.NewVersion(object)))
		}
	case deliveryType == model.DeliveredDeletion:
		if a.countsOthersWrites(s) {
			a.opts.Sink.Deleted(s.Event)
		}
	case u.OldJSON != "" && u.JSON != "":
		if w := a.opts.Sink.Describe(u); w != nil {
			writer = w.Controller
			effect = w.Effect()
		}
		if s.partial {
			// The spec and status, which were not sent, may have changed too.
			effect.Class = model.Real
			effect.Cause = model.Changed
		}
		if a.countsOthersWrites(s) {
			a.opts.Sink.Updated(u)
		}
	}
	return writer, effect
}
