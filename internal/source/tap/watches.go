package tap

import (
	"net/url"
	"time"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request/latest"
)

// initialEvents says whether a watch is still telling of the objects that were there before it.
type initialEvents int

const (
	noInitialEvents initialEvents = iota
	// untilBookmark is a streaming list.
	untilBookmark
	// untilPause is a watch without a starting point, whose initial events have no marked end.
	untilPause
)

func initialEventsOf(query url.Values) initialEvents {
	switch from := query.Get("resourceVersion"); {
	case query.Get("sendInitialEvents") == "true":
		return untilBookmark
	case !query.Has("sendInitialEvents") && (from == "" || from == "0"):
		return untilPause
	}
	return noInitialEvents
}

func (m sighted) deliver(a *analysis) {
	object, eventType := string(m.value), ""
	if m.verb == "watch" {
		eventType, object = gjson.Get(object, "type").Str, gjson.Get(object, "object").Raw
		if m.isInitial(eventType) {
			if eventType == "BOOKMARK" && gjson.Get(object, "metadata.annotations."+gjson.Escape(metav1.InitialEventsAnnotationKey)).Bool() {
				m.initial = noInitialEvents
				a.filled(m.exchange, m.at)
			}
			eventType = ""
		}
	}
	s, ok := a.sight(m.target, object)
	switch s.Time = m.at; {
	case !ok:
	case m.verb == "deletecollection":
		a.deletedWithOthers(m.exchange, s)
	case eventType == "":
		a.held.add(s.Event, rankRead, func() { a.found(s) })
	default:
		watcher, state := m.controller, a.resource(m.target)
		state.watchedTo = max(state.watchedTo, model.VersionNumber(s.ResourceVersion))
		a.version(versionOf(s.Event)).sighted = true
		a.held.add(s.Event, rankWatch, func() { a.watched(eventType, s, watcher) })
	}
}

func (m sighted) isInitial(eventType string) bool {
	const pause = time.Second
	if m.initial == untilPause {
		if eventType != "ADDED" || m.at.Sub(m.ended) > pause {
			m.initial = noInitialEvents
		}
		m.ended = m.at
	}
	return m.initial != noInitialEvents
}

// learn is false for a version that is no news.
func (a *analysis) learn(s sighting) bool {
	if !s.partial {
		return a.sequencer.Saw(s.Event)
	}
	if before := a.metadata.Get(s.Object); before != nil && before.UID == s.UID &&
		(before.ResourceVersion == s.ResourceVersion || model.IsOlder(s.ResourceVersion, before.ResourceVersion)) {
		return false
	}
	a.metadata.Put(s.Event)
	return true
}

func (a *analysis) previous(s sighting) (resourceVersion, json string) {
	if !s.partial {
		return a.sequencer.Latest(s.Object)
	}
	if before := a.metadata.Get(s.Object); before != nil && before.UID == s.UID {
		return before.ResourceVersion, before.JSON()
	}
	return "", ""
}

func (a *analysis) watched(eventType string, s sighting, watcher string) {
	d := model.Delivery{Time: s.Time, Type: model.DeliveredUpdate, Object: s.Object, Watcher: watcher}
	key := versionOf(s.Event)
	switch eventType {
	case "ADDED":
		d.Type = model.DeliveredCreation
	case "DELETED":
		d.Type, key = model.DeliveredDeletion, deletionOf(s.Event)
	}
	update := model.Update{Event: s.Event}
	if d.Type == model.DeliveredDeletion {
		a.sequencer.Forget(s.Object)
		a.metadata.Remove(s.Object)
	} else if update.OldResourceVersion, update.OldJSON = a.previous(s); !a.learn(s) {
		update.OldJSON = ""
	}
	v := a.version(key)
	if v.delivered {
		// A second watch of the same controller has brought it.
		return
	}
	v.delivered = true
	if d.Own = v.by != nil; d.Own {
		d.Writer, d.Effect = v.by.Controller, v.effect
	} else {
		a.foreign(&d, update, s.partial)
	}
	if !isElection(s.Object, []byte(s.JSON)) {
		a.announce(d)
	}
}

// passesOn reports whether another party's write goes to the sink. It does where no informer would bring it, if the
// controller writes that object too: a fight has two sides, but the rest of the cluster is not this controller's doing.
func (a *analysis) passesOn(o model.Object, partial bool) bool {
	return a.covered == nil && !partial && a.written.Contains(latest.Key(o))
}

// foreign describes another party's write, and may pass it on.
func (a *analysis) foreign(d *model.Delivery, u model.Update, partial bool) {
	d.Writer, d.Effect = model.Unknown, changed(u.JSON)
	passes := a.passesOn(u.Object, partial)
	switch {
	case d.Type == model.DeliveredCreation:
		if object, err := rawjson.Parse(u.JSON); err == nil {
			d.Writer = model.Sanitize(attribute.Creator(fieldpath.NewVersion(object)))
		}
	case d.Type == model.DeliveredDeletion:
		if passes {
			a.opts.Sink.Deleted(u.Event)
		}
	case u.OldJSON != "" && u.JSON != "":
		if w := a.opts.Sink.Describe(u); w != nil {
			d.Writer, d.Effect = w.Controller, w.Effect()
		}
		if partial {
			// What was not sent may have changed too.
			d.Class, d.Cause = model.Real, model.Changed
		}
		if passes {
			a.opts.Sink.Updated(u)
		}
	}
}

// changed is the effect of a write that is not known to be harmless.
func changed(object string) model.Effect {
	owner := gjson.Get(object, "metadata.ownerReferences.#(controller==true).uid").Str
	return model.Effect{Class: model.Real, Cause: model.Changed, Paths: []string{}, OwnerUID: model.Sanitize(owner)}
}
