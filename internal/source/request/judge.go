package request

import (
	"cmp"
	"slices"
	"strconv"

	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// Judge decides what became of a request, and records the version that it returned. It calls a write stored or dropped
// only where the requests prove it. Each object's requests must come in order of version. It fills in what q lacks.
func (v *Versions) Judge(q *Request) Result {
	before := v.get(q.Object)
	if before != nil {
		q.Kind = cmp.Or(q.Kind, before.Kind)
		q.UID = cmp.Or(q.UID, before.UID)
	}
	switch {
	case q.Refusal != "":
		q.Name = cmp.Or(q.Name, "(generated name)")
		return Result{Request: q, Outcome: Refused}
	case q.Created && q.Name == "":
		// A log without bodies does not show a generated name.
		return Result{Request: q, Outcome: Accepted}
	case q.Created:
		v.store.Put(q.Event)
		return Result{Request: q, Outcome: Created}
	case q.Gone, q.Verb == "delete" && !q.Terminating:
		// Removing the last finalizer deletes the object, and returns it with its version unchanged.
		if before != nil {
			q.JSON = before.JSON()
		}
		v.store.Remove(q.Object)
		return Result{Request: q, Outcome: Deleted}
	case q.Subresource == "binding" && before != nil && before.ResourceVersion != "":
		// The next response shows what the binding did. See afterBinding.
		return Result{Request: q, Outcome: Accepted}
	case q.Verb == "create":
		// A binding or an eviction changes the Pod, and does not return it.
		markStale(before)
		return Result{Request: q, Outcome: Accepted}
	case q.ResourceVersion != "":
		return v.judgeByVersion(q, before)
	case q.JSON != "":
		return v.judgeByBody(q, before)
	case q.MarkedNoOp:
		return q.AsDropped()
	default:
		markStale(before)
		return Result{Request: q, Outcome: Unclassified}
	}
}

func markStale(v *version) {
	if v != nil {
		v.State.stale = true
	}
}

// judgeByVersion judges an update whose response has a resourceVersion.
func (v *Versions) judgeByVersion(q *Request, before *version) Result {
	if q.Subresource == "scale" {
		q.JSON = v.afterScaling(before, q)
	}
	isSame := before != nil && before.ResourceVersion == q.ResourceVersion
	isOlder := before != nil && model.IsOlder(q.ResourceVersion, before.ResourceVersion)
	result := Result{Request: q, Outcome: Unclassified}
	if before != nil && !isSame && !isOlder && before.HasBody() && q.JSON != "" {
		oldJSON := before.JSON()
		if q.IsPod() {
			oldJSON = afterBinding(oldJSON, q.JSON)
		}
		if v.directlyFollows(q, before, oldJSON) {
			result = Result{Request: q, Outcome: Updated, OldResourceVersion: before.ResourceVersion, OldJSON: oldJSON, OldTime: before.Time}
		}
	}
	isMarked := q.MarkedNoOp && q.BasedOn == "" && result.Outcome != Updated
	if isSame || q.BasedOn == q.ResourceVersion || isMarked {
		result = q.AsDropped()
		if q.Verb == "delete" {
			result.Outcome = Accepted
		}
	}
	v.Observe(q.Event)
	return result
}

// judgeByBody judges an update from whose response a log shipper has removed the metadata. With no
// resourceVersion, only the clock orders it, and an equal body may hide a change of labels.
func (v *Versions) judgeByBody(q *Request, before *version) Result {
	var oldJSON string
	var overlaps, wasStale bool
	if before != nil {
		overlaps = !q.Received.IsZero() && q.Received.Before(before.Time)
		wasStale = before.State.stale
		if before.ResourceVersion == "" {
			oldJSON = before.JSON()
		}
	}
	differs := oldJSON != "" && oldJSON != q.JSON && haveSameSchema(oldJSON, q.JSON)
	// Of two writes that overlap, either may have been stored last.
	v.store.Put(q.Event).State.stale = overlaps && (differs || wasStale)

	switch {
	case q.MarkedNoOp:
		return q.AsDropped()
	case differs && !overlaps && !wasStale:
		return Result{Request: q, Outcome: Updated, OldJSON: oldJSON, OldTime: before.Time}
	default:
		q.JSON = ""
		return Result{Request: q, Outcome: Unclassified}
	}
}

// directlyFollows reports whether the response can be compared with the latest version, and no other write lies between them.
// A write that the log lacks can escape this: a removal leaves no trace in managedFields, and some logs omit managedFields.
// Its change is then put down to the next patch.
func (v *Versions) directlyFollows(q *Request, latest *version, oldJSON string) bool {
	if !haveSameSchema(oldJSON, q.JSON) {
		return false
	}
	if q.BasedOn != "" {
		return q.BasedOn == latest.ResourceVersion
	}
	before, after := v.parse(oldJSON, q.JSON)
	isOtherManager := func(manager string) bool { return manager != q.manager() }
	return !latest.State.stale &&
		isNextGeneration(before, after, q.Subresource) &&
		!slices.ContainsFunc(movedManagers(before, after), isOtherManager)
}

// haveSameSchema is false for two API versions of an object, whose fields differ although nobody changed them.
func haveSameSchema(oldJSON, newJSON string) bool {
	was := rawjson.Find(oldJSON, "apiVersion").Text()
	is := rawjson.Find(newJSON, "apiVersion").Text()
	return was == is || was == "" || is == ""
}

// isNextGeneration is false when the generation shows a write that was not seen.
// One write raises it by one at most, and a write to /status not at all.
func isNextGeneration(before, after rawjson.Value, subresource string) bool {
	rise := integer(generation(after)) - integer(generation(before))
	return rise <= 0 || rise == 1 && subresource != "status"
}

// managersSinceLatest returns the managers whose managedFields entries differ between the latest version and q's response.
func (v *Versions) managersSinceLatest(q *Request) []string {
	latest := v.store.Get(q.Object)
	if latest == nil || latest.ResourceVersion == q.ResourceVersion || q.Subresource == "scale" {
		return nil
	}
	return movedManagers(v.parse(latest.JSON(), q.JSON))
}

func movedManagers(before, after rawjson.Value) []string {
	entries := func(object rawjson.Value) []fieldpath.Entry {
		// An object that afterScaling has built lacks the scaler's entry.
		return slices.DeleteFunc(fieldpath.Entries(object), func(e fieldpath.Entry) bool { return e.Subresource == "scale" })
	}
	return attribute.Moved(entries(before), entries(after))
}

// afterScaling returns the object as a write to /scale left it, or "" if that cannot be told.
// The server responds with a Scale, not with the object.
func (v *Versions) afterScaling(latest *version, q *Request) string {
	if latest == nil || latest.State.stale {
		return ""
	}
	if latest.ResourceVersion == q.ResourceVersion {
		return latest.JSON()
	}
	object, scale := v.parse(latest.JSON(), q.JSON)
	replicas := object.Get("spec").Get("replicas")
	// A Scale leaves out a count of zero.
	wanted := integer(scale.Get("spec").Get("replicas"))
	if !replicas.Exists() || integer(replicas) == wanted {
		return ""
	}
	scaled := replicas.ReplacedBy(strconv.FormatInt(wanted, 10))
	object, _ = v.parse(scaled, "")
	old := generation(object)
	if !old.Exists() {
		return scaled
	}
	return old.ReplacedBy(strconv.FormatInt(integer(old)+1, 10))
}

func generation(object rawjson.Value) rawjson.Value { return object.Get("metadata").Get("generation") }

// integer returns zero for anything but an integer.
func integer(v rawjson.Value) int64 {
	n, _ := strconv.ParseInt(v.Text(), 10, 64)
	return n
}
