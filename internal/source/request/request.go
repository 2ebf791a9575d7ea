// Package request turns the write requests that a source has seen, with their
// replies, into stored, dropped and refused writes, creations and deletions.
package request

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// Request is one write request that was no dry run. The Event describes the response:
// Time is when it ended, and JSON and ResourceVersion are empty if its body was not seen. By is always set.
type Request struct {
	model.Event
	// Verb is create, update, patch or delete.
	Verb, Subresource string
	// Received is when the request began, if that is known.
	Received time.Time
	// BasedOn is the resourceVersion that a PUT sent, if that is known.
	BasedOn string
	// MarkedNoOp is an admission policy's word that the update changed nothing.
	MarkedNoOp bool

	// Refusal, Cause, Field and Created are set by SetStatus.
	Refusal, Cause, Field string
	Created               bool
	// Terminating and Gone are set by ReadResponse, for an object with a deletionTimestamp: held back, or not.
	Terminating, Gone bool

	// done is set once the request has been taken out of order, along with another.
	done bool
}

// ReadResponse takes the body of a successful reply. JSON shares its memory, and is not yet redacted.
func (q *Request) ReadResponse(object rawjson.Value) {
	metadata := object.Get("metadata")
	if !metadata.Get("name").Exists() || !metadata.Get("resourceVersion").Exists() {
		return
	}
	q.Name, q.UID, q.ResourceVersion, q.JSON = metadata.CloneText("name"), metadata.CloneText("uid"), metadata.CloneText("resourceVersion"), object.Raw()
	switch kind := object.CloneText("kind"); {
	case kind == "PartialObjectMetadata" || kind == "Table":
		// The client asked for less than the object, which would read as if the rest had been removed.
		q.JSON = ""
	case q.Subresource != "scale":
		q.Kind = kind
	}
	if metadata.Get("deletionTimestamp").Exists() {
		grace := metadata.Get("deletionGracePeriodSeconds").Text()
		q.Terminating = metadata.Get("finalizers").First().Exists() || grace != "" && grace != "0" ||
			q.Resource == "namespaces" && object.Get("spec").Get("finalizers").First().Exists()
		q.Gone = !q.Terminating
	}
}

// ConcernsStoredObject is false for questions that are sent as creations, such as
// access reviews and token requests.
func (q *Request) ConcernsStoredObject() bool {
	if isReview(q.Group) || q.Subresource == "proxy" {
		return false
	}
	return q.Verb != "create" || slices.Contains([]string{"", "binding", "eviction"}, q.Subresource)
}

// FieldManager names a writer as the API server does in managedFields.
func FieldManager(parameter, userAgent string) string {
	if parameter != "" {
		return strings.Clone(parameter)
	}
	const longest = 128
	product, _, _ := strings.Cut(userAgent, "/")
	var name strings.Builder
	for _, r := range product {
		if !unicode.IsPrint(r) {
			continue
		}
		if name.Len()+len(string(r)) > longest {
			break
		}
		name.WriteRune(r)
	}
	return cmp.Or(name.String(), "unknown")
}
