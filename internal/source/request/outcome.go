package request

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request/latest"
)

// known is the latest version of an object that a response has shown.
type known = latest.Version[unseen]

// unseen is what has happened to an object since, without its result being shown.
type unseen struct {
	// stale is true after a write whose result is unknown.
	stale bool
}

// judge decides what became of each request. It reports a write as stored or
// dropped only where the requests prove it.
type judge struct {
	sink    Sink
	objects *latest.Store[unseen]
	// old and next are reused, which halves the time that parsing takes.
	old, next rawjson.Doc
}

// settle takes requests that returned the same version: one may have stored it, and the rest found it.
func (j *judge) settle(group []*Request) {
	if len(group) > 1 {
		var moved []string
		if before := j.objects.Get(group[0].Object); before != nil && before.ResourceVersion != group[0].ResourceVersion {
			moved = j.movedManagers(before.JSON(), group[0])
		}
		storer := slices.MaxFunc(group, func(x, y *Request) int { return cmp.Compare(likelihood(x, moved), likelihood(y, moved)) })
		copy(group[1:], group[:slices.Index(group, storer)])
		group[0] = storer
	}
	for _, q := range group {
		before := j.objects.Get(q.Object)
		if before != nil && q.UID != "" && before.UID != "" && before.UID != q.UID {
			before = nil
		}
		j.request(q, before)
	}
}

// likelihood ranks how likely a request is to have stored the version that it returned.
func likelihood(q *Request, moved []string) int {
	switch {
	case q.Created, q.BasedOn != "" && q.BasedOn != q.ResourceVersion:
		return 3
	case q.BasedOn != "", q.Gone:
		return 0
	case slices.Contains(moved, q.By.Controller):
		return 2
	default:
		return 1
	}
}

func (j *judge) request(q *Request, before *known) {
	if before != nil {
		q.Kind, q.UID = cmp.Or(q.Kind, before.Kind), cmp.Or(q.UID, before.UID)
	}
	switch {
	case q.Refusal != "":
		q.Name = cmp.Or(q.Name, "(generated name)")
		j.sink.Refused(model.Refusal{Event: q.Event, Verb: q.Verb, Subresource: q.Subresource, Status: q.Refusal, Cause: q.Cause, Field: q.Field})
	case q.Created:
		if q.Name != "" {
			j.sink.Created(q.Event)
			j.objects.Put(q.Event)
		}
	case q.Gone, q.Verb == "delete" && !q.Terminating:
		// Removing the last finalizer deletes the object, and returns it with its version unchanged.
		if before != nil {
			q.JSON = before.JSON()
		}
		j.objects.Remove(q.Object)
		j.sink.Deleted(q.Event)
	case q.Verb == "create":
		// A binding or an eviction, which changes the pod and does not return it.
		if before != nil {
			before.State.stale = true
		}
	case q.ResourceVersion == "" && q.JSON != "":
		j.withoutMetadata(q, before)
	case q.ResourceVersion == "":
		j.withoutResponse(q, before)
	default:
		j.withResponse(q, before)
	}
}

func (j *judge) withResponse(q *Request, before *known) {
	if q.Subresource == "scale" {
		q.JSON = scaled(before, q)
	}
	isKnown := before != nil && before.ResourceVersion == q.ResourceVersion
	isOld := before != nil && model.IsOlder(q.ResourceVersion, before.ResourceVersion)
	oldJSON := ""
	if before != nil && !isKnown && !isOld && q.JSON != "" {
		oldJSON = before.JSON()
	}
	follows := oldJSON != "" && haveOneSchema(oldJSON, q.JSON) &&
		(q.BasedOn == before.ResourceVersion || q.BasedOn == "" && !before.State.stale && isNextGeneration(oldJSON, q) && j.isOnlyWriter(oldJSON, q))
	switch {
	case isKnown || q.BasedOn == q.ResourceVersion || q.MarkedNoOp && q.BasedOn == "" && !follows:
		if q.Verb != "delete" {
			j.sink.Dropped(q.Event)
		}
	case follows:
		j.sink.Updated(model.Update{Event: q.Event, OldResourceVersion: before.ResourceVersion, OldJSON: oldJSON})
	default:
		j.sink.Unclassified(q.Event)
	}
	if !isOld && (!isKnown || !before.HasBody()) {
		j.objects.Put(q.Event)
	}
}

func (j *judge) withoutResponse(q *Request, before *known) {
	if q.MarkedNoOp {
		j.sink.Dropped(q.Event)
		return
	}
	j.sink.Unclassified(q.Event)
	if before != nil {
		before.State.stale = true
	}
}

// withoutMetadata takes a response from which a log shipper has removed the metadata. With no
// resourceVersion, only the clock orders it, and an equal body may hide a change of labels.
func (j *judge) withoutMetadata(q *Request, before *known) {
	overlaps := before != nil && !q.Received.IsZero() && q.Received.Before(before.Time)
	isComparable := before != nil && before.ResourceVersion == "" && before.HasBody() && haveOneSchema(before.JSON(), q.JSON)
	differs := isComparable && before.JSON() != q.JSON
	switch {
	case q.MarkedNoOp:
		j.sink.Dropped(q.Event)
	case differs && !overlaps && !before.State.stale:
		j.sink.Updated(model.Update{Event: q.Event, OldJSON: before.JSON()})
	default:
		bare := q.Event
		bare.JSON = ""
		j.sink.Unclassified(bare)
	}
	// Of two writes that overlap, either may have been stored last.
	j.objects.Put(q.Event).State.stale = overlaps && (differs || before.State.stale)
}

// haveOneSchema is false for two API versions of an object, whose fields differ although nobody changed them.
func haveOneSchema(oldJSON, json string) bool {
	was, is := gjson.Get(oldJSON, "apiVersion").Str, gjson.Get(json, "apiVersion").Str
	return was == is || was == "" || is == ""
}

// isNextGeneration is false when the generation shows a write that was not seen. One write raises it by one at most, and one to /status not at all.
func isNextGeneration(oldJSON string, q *Request) bool {
	rise := gjson.Get(q.JSON, "metadata.generation").Int() - gjson.Get(oldJSON, "metadata.generation").Int()
	return rise <= 0 || rise == 1 && q.Subresource != "status"
}

// isOnlyWriter is false when managedFields show a write that was not seen, whose
// changes must not be put down to this request.
func (j *judge) isOnlyWriter(oldJSON string, q *Request) bool {
	return !slices.ContainsFunc(j.movedManagers(oldJSON, q), func(manager string) bool { return manager != q.By.Controller })
}

func (j *judge) movedManagers(oldJSON string, q *Request) []string {
	if q.Subresource == "scale" {
		return nil
	}
	entries := func(object rawjson.Value) []fieldpath.Entry {
		// What scaled makes up lacks the scaler's entry.
		return slices.DeleteFunc(fieldpath.Entries(object), func(e fieldpath.Entry) bool { return e.Subresource == "scale" })
	}
	// An absent object has no entries.
	old, _ := j.old.Parse(oldJSON)
	next, _ := j.next.ParseLike(q.JSON, old)
	return attribute.Moved(entries(old), entries(next))
}

// scaled returns the object as a write to /scale left it, or "" if that cannot be told.
// The server replies with a Scale, not with the object.
func scaled(before *known, q *Request) string {
	if before == nil || before.State.stale {
		return ""
	}
	json := before.JSON()
	replace := func(old gjson.Result, value int64) {
		json = json[:old.Index] + strconv.FormatInt(value, 10) + json[old.Index+len(old.Raw):]
	}
	was, is := gjson.Get(json, "spec.replicas"), gjson.Get(q.JSON, "spec.replicas").Int()
	switch {
	case before.ResourceVersion == q.ResourceVersion:
		return json
	case was.Index == 0 || was.Int() == is:
		return ""
	}
	replace(was, is)
	if generation := gjson.Get(json, "metadata.generation"); generation.Index > 0 {
		replace(generation, generation.Int()+1)
	}
	return json
}
