// Package request turns the write requests that a source has seen, with their
// responses, into stored, dropped and refused writes, creations and deletions.
//
// A Buffer puts requests in order, and Versions judges each against the version before it.
// A Sequencer joins the two for an audit log. The tap joins them itself, as it also sees reads and watches.
package request

import (
	"cmp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// Request is one write request that was no dry run. The Event describes the response:
// Time is when it ended, and JSON and ResourceVersion are empty if its body was not seen. By is always set.
type Request struct {
	model.Event
	// Verb is create, update, patch or delete.
	Verb, Subresource string
	// Manager is the name that the write gets in managedFields, if that may differ from By.Controller.
	Manager string
	// Received is when the request began, if that is known.
	Received time.Time
	// BasedOn is the resourceVersion that a PUT sent, if that is known.
	BasedOn string
	// MarkedNoOp is true if the log shows, other than by the response, that the update was dropped.
	MarkedNoOp bool

	// Body is set by SetBody.
	Body Body

	// Refusal, Cause, Field and Created are set by SetStatus.
	Refusal, Cause, Field string
	Created               bool
	// For an object with a deletionTimestamp, ReadResponse sets Terminating
	// if a finalizer or a grace period keeps it in storage, and otherwise Gone.
	Terminating, Gone bool
}

func (q *Request) manager() string { return cmp.Or(q.Manager, q.By.Controller) }

// ReadResponse takes the body of a successful response. JSON shares its memory, and is not yet redacted.
func (q *Request) ReadResponse(object rawjson.Value) {
	metadata := object.Get("metadata")
	if !metadata.Get("name").Exists() || !metadata.Get("resourceVersion").Exists() {
		return
	}
	q.Name = metadata.CloneText("name")
	q.UID = metadata.CloneText("uid")
	q.ResourceVersion = metadata.CloneText("resourceVersion")
	q.JSON = object.Raw()

	switch kind := object.CloneText("kind"); {
	case kind == "PartialObjectMetadata" || kind == "Table":
		// The client asked for less than the object, which would read as if the rest had been removed.
		q.JSON = ""
	case q.Subresource != "scale":
		q.Kind = kind
	}
	if metadata.Get("deletionTimestamp").Exists() {
		hasFinalizers := metadata.Get("finalizers").First().Exists()
		hasGracePeriod := integer(metadata.Get("deletionGracePeriodSeconds")) != 0
		hasNamespaceFinalizers := q.Resource == "namespaces" && object.Get("spec").Get("finalizers").First().Exists()
		q.Terminating = hasFinalizers || hasGracePeriod || hasNamespaceFinalizers
		q.Gone = !q.Terminating
	}
}

// ConcernsStoredObject is false for questions that are sent as creations, such as
// access reviews and token requests.
func (q *Request) ConcernsStoredObject() bool {
	if isReview(q.Group) || q.Subresource == "proxy" {
		return false
	}
	return q.Verb != "create" || q.Subresource == "" || q.Subresource == "binding" || q.Subresource == "eviction"
}

// FieldManager names a writer as the API server does in managedFields.
func FieldManager(parameter, userAgent string) string {
	if parameter != "" {
		return strings.Clone(parameter)
	}
	const maxBytes = 128
	product, _, _ := strings.Cut(userAgent, "/")
	var name strings.Builder
	for _, r := range product {
		if !unicode.IsPrint(r) {
			continue
		}
		if name.Len()+utf8.RuneLen(r) > maxBytes {
			break
		}
		name.WriteRune(r)
	}
	return cmp.Or(name.String(), "unknown")
}
