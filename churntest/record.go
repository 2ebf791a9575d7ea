package churntest

import (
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

// object is one version. Its body is nil if the answer held only a part of it.
type object struct {
	resourceVersion string
	body            json.RawMessage
}

// head is what is read of any answer: an object, a list, a watch event or a Status.
type head struct {
	Kind     string
	Metadata struct{ Namespace, Name, ResourceVersion string }
	Items    []json.RawMessage
	Object   json.RawMessage
	Reason   string
	Details  struct{ Name string }
}

func headOf(body []byte) (h head) {
	// A custom resource may use one of these names for another type. The rest is still read.
	_ = json.Unmarshal(body, &h)
	return h
}

// sending counts a request, and returns what is known of its object before it.
func (r *Recorder) sending(key objectKey) object {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests++
	return r.objects[key]
}

func (r *Recorder) read(e entry, body []byte) {
	h := headOf(body)
	if h.Metadata.Name != "" {
		r.learn(e, h, body)
		return
	}
	for _, item := range append(h.Items, h.Object) {
		r.learn(e, headOf(item), item)
	}
}

func (r *Recorder) learn(e entry, h head, body []byte) (is object) {
	e.Namespace, e.Name, is.resourceVersion = h.Metadata.Namespace, h.Metadata.Name, h.Metadata.ResourceVersion
	if h.Kind != "PartialObjectMetadata" && h.Kind != "Scale" {
		is.body = body
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	was, known := r.objects[e.key()]
	if e.Name != "" && (known || len(r.objects) < maxObjects) && (number(is) > number(was) || number(is) == number(was) && is.body != nil) {
		r.objects[e.key()] = is
	}
	return is
}

func number(o object) uint64 {
	n, _ := strconv.ParseUint(o.resourceVersion, 10, 64) // An aggregated API may have others, which then count as equal.
	return n
}

func (r *Recorder) wrote(e entry, before object, body []byte) {
	h := headOf(body)
	if e.Resource == "events" && h.Reason == "LeaderElection" {
		return
	}
	if e.ended = time.Now(); e.Code >= http.StatusBadRequest {
		e.reason = h.Reason
	}
	if e.Name == "" {
		e.Name = h.Metadata.Name + h.Details.Name
	}
	if h.Metadata.Name != "" {
		after := r.learn(e, h, body)
		// Removing the last finalizer deletes the object, and also answers with the version that it had.
		isUpdate := e.Verb == "update" || e.Verb == "patch"
		e.Fields = changedFields(before.body, after.body)
		e.Dropped = isUpdate && after.resourceVersion == before.resourceVersion && len(e.Fields) == 0
		if e.Group != "" || e.Resource != "secrets" {
			e.response = body
		}
	}
	if e.Verb == "create" {
		e.Fields = nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries = append(r.entries, e); len(r.entries) > maxEntries {
		r.entries, r.forgotten = r.entries[1:], r.forgotten+1
	}
}
