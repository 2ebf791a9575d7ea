package churntest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"time"
)

// entry is a write, with what its audit event needs.
type entry struct {
	Write
	path, version, userAgent, fieldManager string
	sent, ended                            time.Time
	reason                                 string
	response                               json.RawMessage
}

type objectKey struct{ group, version, resource, namespace, name string }

func (e entry) key() objectKey { return objectKey{e.Group, e.version, e.Resource, e.Namespace, e.Name} }

// object is one version of an object. Its body is nil if the response held only a part of it.
type object struct {
	resourceVersion string
	body            json.RawMessage
}

// versionNumber is zero for a resourceVersion that is not a number, as an aggregated API may have.
func (o object) versionNumber() uint64 {
	n, _ := strconv.ParseUint(o.resourceVersion, 10, 64)
	return n
}

// replaces reports whether o is newer than known, or is the same version with a body.
func (o object) replaces(known object) bool {
	if o.versionNumber() == known.versionNumber() {
		return o.body != nil
	}
	return o.versionNumber() > known.versionNumber()
}

// response holds the fields that are read from an object, a list, a watch event or a Status.
type response struct {
	Kind     string
	Metadata struct{ Namespace, Name, ResourceVersion string }
	Items    []json.RawMessage
	Object   json.RawMessage
	Reason   string
	Details  struct{ Name string }
}

func parseResponse(body []byte) (parsed response) {
	// A custom resource may use one of these names for another type. The rest is still read.
	_ = json.Unmarshal(body, &parsed)
	return parsed
}

// recordRequest counts a request, and returns the version of its object that was last seen.
func (r *Recorder) recordRequest(key objectKey) object {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests++
	return r.objects[key]
}

// recordRead remembers the objects in the response to a GET, a LIST or a watch.
func (r *Recorder) recordRead(e entry, body []byte) {
	parsed := parseResponse(body)
	if parsed.Metadata.Name != "" {
		r.remember(e, parsed, body)
		return
	}
	for _, item := range append(parsed.Items, parsed.Object) {
		r.remember(e, parseResponse(item), item)
	}
}

// remember returns the version in a response, and keeps it unless a newer one is known.
func (r *Recorder) remember(e entry, parsed response, body []byte) object {
	e.Namespace = parsed.Metadata.Namespace
	e.Name = parsed.Metadata.Name
	seen := object{resourceVersion: parsed.Metadata.ResourceVersion}
	if parsed.Kind != "PartialObjectMetadata" && parsed.Kind != "Scale" {
		seen.body = body
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	known, isKnown := r.objects[e.key()]
	hasRoom := isKnown || len(r.objects) < maxObjects
	if e.Name != "" && hasRoom && seen.replaces(known) {
		r.objects[e.key()] = seen
	}
	return seen
}

// recordWrite adds a write, given the version before it and the body of its response.
func (r *Recorder) recordWrite(e entry, before object, body []byte) {
	parsed := parseResponse(body)
	if e.Resource == "events" && parsed.Reason == "LeaderElection" {
		return
	}
	e.ended = time.Now()
	if e.Code >= http.StatusBadRequest {
		e.reason = parsed.Reason
	}
	if e.Name == "" {
		e.Name = cmp.Or(parsed.Metadata.Name, parsed.Details.Name)
	}
	if parsed.Metadata.Name != "" {
		after := r.remember(e, parsed, body)
		e.Fields = changedFields(before.body, after.body)
		// An unchanged resourceVersion alone is no proof: removing the last finalizer
		// deletes the object, and is also answered with the version that it had.
		isUnchanged := after.resourceVersion == before.resourceVersion && len(e.Fields) == 0
		isUpdate := e.Verb == "update" || e.Verb == "patch"
		e.Dropped = isUpdate && isUnchanged
		isSecret := e.Group == "" && e.Resource == "secrets"
		if !isSecret {
			e.response = body
		}
	}
	if e.Verb == "create" {
		e.Fields = nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.entries = append(r.entries, e)
	if len(r.entries) > maxEntries {
		r.entries = r.entries[1:]
		r.evicted++
	}
}
