// Package model holds the values that pass from the sources to the views, and spells, orders and filters them.
package model

import "time"

// Object says which object something happened to.
type Object struct {
	Group     string `json:"group"`
	Resource  string `json:"resource"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	UID       string `json:"uid"`
}

// IsPod reports whether the object is a Pod.
func (o Object) IsPod() bool { return o.Group == "" && o.Resource == "pods" }

// IsNamespace reports whether the object is a Namespace.
func (o Object) IsNamespace() bool { return o.Group == "" && o.Resource == "namespaces" }

// IsEvent reports whether the object is an Event, in either of its groups.
func (o Object) IsEvent() bool {
	return o.Resource == "events" && (o.Group == "" || o.Group == "events.k8s.io")
}

// MayOwn is false for the core group, whose objects are many and, but for ReplicationControllers, ask for no dependents.
func MayOwn(group string) bool { return group != "" }

// Event is one thing that happened to an object, as a source saw it.
type Event struct {
	Time time.Time
	// Untimed is true if the source does not know when it happened. Time is then only a placeholder that
	// keeps the order, and may be the same for many events: judge them by counts, never by rates or periods.
	Untimed bool
	Object
	ResourceVersion string
	// JSON is the whole object without whitespace, Secrets already hashed. Items of
	// a LIST may lack kind and apiVersion. It is empty where a source saw no body.
	JSON string
	// By is set when the source saw the request itself.
	By *Requester
	// Sent is set on a dropped write whose request body the source saw.
	Sent *SentObject
}

// Update is a stored write: the Event holds the new version.
type Update struct {
	Event
	OldResourceVersion string
	OldJSON            string
	// OldTime is when the source first saw the old version. It is zero if the source leaves that to managedFields.
	OldTime time.Time
	// OldUnknown is true, and OldJSON empty, if the old version was evicted or could not be read back.
	OldUnknown bool
}

// Query is a request that asks the API server for something and stores nothing:
// a GET, a LIST, a watch, an access review or a token request. Only an audit log and the tap see these.
type Query struct {
	// Time is when the request was received.
	Time time.Time
	// Object has a name only if the request had one.
	Object
	By Requester
	// Verb is get, list or watch, or create for a review or a token request.
	Verb        string
	Subresource string
	// Selector is a hash of the label and field selectors, and zero if there were none.
	Selector uint64
	// Sender is a hash of the address that the request came from, if that is known. It tells apart the Pods that share an account.
	Sender uint64
	// IsPartial marks a later page of a LIST, and a request that the server throttled or failed. It is load, and no proof of a loop.
	IsPartial bool
}

// Requester is who sent a request.
type Requester struct {
	// Controller is safe to use as a label.
	Controller string
	// User is the full identity, which may name a person and is never a label.
	User string
	// NamedByUser is true if the source could not see the field manager, and made Controller from User.
	NamedByUser bool
	// Version is the one in its User-Agent, if the source saw that.
	Version string
	// Waited is how long it waited for the answer. It is zero for a watch.
	Waited time.Duration
}

// Sink takes what the sources see. It is safe for concurrent use, and each
// source calls it in order for any one object. A source may reuse the memory of
// JSON and OldJSON once the call returns, so a sink clones what it keeps of them.
type Sink interface {
	// Updated is exactly one stored write, never the sum of several.
	Updated(Update)
	// Created and Deleted are seen as they happen, never deduced from a list.
	Created(Event)
	Deleted(Event)
	// Dropped is an update that the API server accepted and did not store.
	Dropped(Event)
}
