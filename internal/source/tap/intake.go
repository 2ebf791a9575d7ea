package tap

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"churn-exporter/internal/model"
)

// resourceState is what is known of a resource as a whole.
type resourceState struct {
	// apiVersion is the first in which the controller asked for it. Bodies in another cannot be compared with those.
	apiVersion string
	// kind is kept because the items of a list have none.
	kind string
	// newest is the highest resourceVersion seen. A write that is answered with no higher one has stored nothing.
	newest uint64
	// watched is true once the controller has watched it, and watchedTo is the highest resourceVersion that a watch has brought.
	watched   bool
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

func (b began) deliver(a *analysis) { a.writing[b.exchange] = a.resource(b.target).newest }

func (e ended) deliver(a *analysis) {
	a.countQuery(e.exchange)
	switch x := e.exchange; {
	case !x.analysed:
		a.observe(x.summary(model.Passed))
	case x.isRead():
		a.read(x)
	default:
		a.write(x)
	}
}

// admit notes a version's number, and leaves of its body what may be held and compared.
func (a *analysis) admit(t target, e *model.Event) {
	state := a.resource(t)
	state.newest = max(state.newest, model.VersionNumber(e.ResourceVersion))
	if e.Kind == "" {
		e.Kind = state.kind
	}
	state.kind = e.Kind
	switch {
	case t.version != state.apiVersion:
		e.JSON = ""
	case e.JSON != "" && model.IsSecret(e.Group, e.Resource):
		e.JSON = a.hasher.Secret(e.JSON)
	}
}

// sighting is a version that a read or a watch has shown.
type sighting struct {
	model.Event
	// partial is true where the client asked for the metadata alone.
	partial bool
}

// sight is false for what is no object, such as the row of a table, and for what the filter leaves out.
func (a *analysis) sight(t target, object string) (sighting, bool) {
	s := sighting{Event: model.Event{Object: t.Object, JSON: object}}
	gjson.Get(object, "metadata").ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "namespace":
			s.Namespace = model.Sanitize(value.Str)
		case "name":
			s.Name = model.Sanitize(value.Str)
		case "uid":
			s.UID = model.Sanitize(value.Str)
		case "resourceVersion":
			s.ResourceVersion = model.Sanitize(value.Str)
		}
		return true
	})
	kind := gjson.Get(object, "kind").Str
	if s.partial = kind == "PartialObjectMetadata"; !s.partial {
		s.Kind = model.Sanitize(kind)
	}
	if s.UID == "" || s.ResourceVersion == "" || kind == "Scale" {
		return s, false
	}
	a.admit(t, &s.Event)
	return s, a.takes(s.Object)
}

// intent is the little that is read of a request's body. One in YAML or CBOR gives none of it, and none is needed.
type intent struct {
	name, basedOn string
	dryRun        bool
	// aboutElection marks the Event that a new leader records.
	aboutElection bool
}

func (x *exchange) intent() intent {
	var object metav1.PartialObjectMetadata
	var options metav1.DeleteOptions
	deletes := strings.HasPrefix(x.verb, "delete")
	// A body that cannot be read here is one that the API server refuses.
	if envelope, isProtobuf := bytes.CutPrefix(x.requestBody, []byte("k8s\x00")); isProtobuf {
		var unknown runtime.Unknown
		if _ = unknown.Unmarshal(envelope); deletes {
			_ = options.Unmarshal(unknown.Raw)
		} else {
			_ = object.Unmarshal(unknown.Raw)
		}
	} else if deletes {
		_ = json.Unmarshal(x.requestBody, &options)
	} else if x.verb != "patch" {
		metadata := gjson.GetBytes(x.requestBody, "metadata")
		object.Name, object.ResourceVersion = metadata.Get("name").Str, metadata.Get("resourceVersion").Str
	}
	in := intent{
		name: model.Sanitize(object.Name), dryRun: len(options.DryRun) > 0,
		aboutElection: x.Resource == "events" && bytes.Contains(x.requestBody, []byte(electionReason)),
	}
	// The API server takes "0" as no condition at all.
	if x.verb == "update" && object.ResourceVersion != "0" {
		in.basedOn = model.Sanitize(object.ResourceVersion)
	}
	return in
}
