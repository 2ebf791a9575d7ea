package tap

import (
	"cmp"
	"time"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request/latest"
)

// resourceState is what is known of a resource as a whole.
type resourceState struct {
	// apiVersion is the first in which the controller asked for it. Bodies in another cannot be compared with those.
	apiVersion string
	// kind is kept because the items of a list have none.
	kind string
	// newest is the highest resourceVersion seen. A write that is answered with no higher one has stored nothing.
	newest uint64
	// isWatched is true once the controller has watched it.
	isWatched bool
	// watchedTo is the highest resourceVersion that a watch has brought.
	watchedTo uint64
}

func (a *analysis) resource(t target) *resourceState {
	name := model.Qualified(t.Group, t.Resource)
	state, known := a.resources.Get(name)
	if !known {
		state = &resourceState{apiVersion: t.version}
		a.resources.Add(name, state)
	}
	return state
}

// normalize notes an event's version and kind, and removes a body that cannot be compared with the others.
func (a *analysis) normalize(t target, e *model.Event) {
	state := a.resource(t)
	state.newest = max(state.newest, model.VersionNumber(e.ResourceVersion))
	e.Kind = cmp.Or(e.Kind, state.kind)
	state.kind = e.Kind
	if t.version != state.apiVersion {
		e.JSON = ""
	}
}

// seenObject is a version that a read or a watch has shown.
type seenObject struct {
	model.Event
	// partial is true where the client asked for the metadata alone.
	partial    bool
	isElection bool
	ownerUID   string
}

// readObject returns false for what is no object, such as the row of a table, and for what the filter leaves out.
func (a *analysis) readObject(t target, object rawjson.Value, at time.Time) (seenObject, bool) {
	metadata := object.Get("metadata")
	text := func(key string) string { return model.Sanitize(metadata.Get(key).Text()) }
	kind := object.Get("kind").Text()
	s := seenObject{
		Event:    model.Event{Time: at, Object: t.Object, ResourceVersion: text("resourceVersion"), JSON: object.Raw()},
		partial:  kind == "PartialObjectMetadata",
		ownerUID: ownerUID(object),
	}
	s.Namespace = cmp.Or(text("namespace"), s.Namespace)
	s.Name = cmp.Or(text("name"), s.Name)
	s.UID = text("uid")
	if s.UID == "" || s.ResourceVersion == "" || kind == "Scale" {
		return s, false
	}
	if !s.partial {
		s.Kind = model.Sanitize(kind)
	}
	s.isElection = isElection(s.Object, object)
	a.normalize(t, &s.Event)
	if s.JSON != "" && model.IsSecret(s.Group, s.Resource) {
		s.JSON = a.hasher.Secret(s.JSON)
	}
	return s, a.takes(s.Object)
}

func ownerUID(object rawjson.Value) string {
	for owner := range object.Get("metadata").Get("ownerReferences").Children() {
		if owner.Get("controller").Raw() == "true" {
			return model.Sanitize(owner.Get("uid").Text())
		}
	}
	return ""
}

// assumedChange is the effect of a write that is not known to be harmless.
func assumedChange(ownerUID string) model.Effect {
	return model.Effect{Class: model.Real, Cause: model.Changed, Paths: []string{}, OwnerUID: ownerUID}
}

// learn records a version, and returns the update that led to it. OldJSON is empty unless the version is new, and follows a known one.
func (a *analysis) learn(s seenObject) model.Update {
	versions := a.objects
	if s.partial {
		versions = a.metadata
	}
	update := versions.UpdateTo(s.Event)
	if !versions.Observe(s.Event) {
		return model.Update{Event: s.Event}
	}
	return update
}

// countsOthersWrites reports whether another party's writes to an object go to the sink. They do if there are no informers and
// the controller writes that object too: a fight has two sides, but the rest of the cluster is not this controller's doing.
func (a *analysis) countsOthersWrites(s seenObject) bool {
	return a.informersWatch == nil && !s.partial && a.hasWritten(s.Object)
}

func (a *analysis) hasWritten(o model.Object) bool { return a.ownWrites.Contains(latest.Key(o)) }

func (a *analysis) isLeftToInformers(o model.Object) bool {
	return a.informersWatch != nil && a.informersWatch(o)
}

// versionKey names one stored version of an object, or its deletion.
type versionKey struct{ object, version string }

func versionOf(e model.Event) versionKey { return versionKey{latest.Key(e.Object), e.ResourceVersion} }

// deletionOf goes by uid, since the response to a deletion and its event share no resourceVersion.
func deletionOf(e model.Event) versionKey {
	return versionKey{latest.Key(e.Object), "deleted " + e.UID}
}

// versionState keeps a version from counting twice, as its write, its watch events and the informers may all show it.
type versionState struct {
	// by and effect are set if the request that stored it passed the tap.
	by     *model.Requester
	effect model.Effect
	// watched is set as soon as a watch brings it, before its step is released.
	watched bool
	// announced is set once the observers know of the watch event.
	announced bool
	// counted is set once the sink has it.
	counted bool
}

func (a *analysis) version(key versionKey) *versionState {
	v, known := a.versions.Get(key)
	if !known {
		v = &versionState{}
		a.versions.Add(key, v)
	}
	return v
}
