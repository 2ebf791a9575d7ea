package tap

import (
	"cmp"
	"net/http"
	"time"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
)

// heldWrite is a write that waits to be judged.
type heldWrite struct {
	*request.Request
	summary  model.Request
	resource *resourceState
	ownerUID string
	// date is the response's Date header.
	date string
}

// write takes a write that has ended, and holds it until it can be judged.
func (a *analysis) write(x *exchange) {
	newestWhenSent := a.writesInFlight[x]
	delete(a.writesInFlight, x)

	name, basedOn := x.sentMetadata()
	response := a.parse(x.responseBody)
	r := x.summary(model.Accepted)
	r.Name = cmp.Or(r.Name, name)
	r.GenerateName = model.Sanitize(response.Get("metadata").Get("generateName").Text())
	r.Reasons = reasonsOf(x, response)
	r.Election = x.sendsElectionEvent() || isElection(x.Object, response)
	q := &request.Request{
		Event:       model.Event{Time: x.ended, Object: r.Object, By: new(x.requester())},
		Verb:        x.verb,
		Subresource: x.subresource,
		Manager:     x.manager,
		Received:    x.sent,
		BasedOn:     basedOn,
	}
	switch {
	case !q.SetStatus(request.ParseStatus(x.code, response)):
		r.Outcome = model.Failed
		a.observe(r)
		return
	case q.Refusal != "":
	case x.verb == "deletecollection":
		// Its items have come one by one.
		r.Effect = assumedChange("")
		a.observe(r)
		return
	default:
		a.readWriteResponse(x, q, response, newestWhenSent)
	}
	r.Object = q.Object
	if !a.takes(q.Object) {
		a.observe(r)
		return
	}
	a.holdWrite(heldWrite{Request: q, summary: r, resource: a.resource(x.target), ownerUID: ownerUID(response), date: x.date})
}

func reasonsOf(x *exchange, response rawjson.Value) (reasons model.Reasons) {
	isRefusal := x.code >= http.StatusBadRequest
	if isRefusal || x.IsEvent() {
		reasons.Reason = model.Sanitize(response.Get("reason").Text())
		reasons.EventType = model.Sanitize(response.Get("type").Text())
	}
	return reasons
}

func (a *analysis) readWriteResponse(x *exchange, q *request.Request, response rawjson.Value, newestWhenSent uint64) {
	q.ReadResponse(response)
	if q.UID == "" && x.verb == "delete" {
		q.UID = model.Sanitize(response.Get("details").Get("uid").Text())
	}
	a.normalize(x.target, &q.Event)
	q.SetBody(x.requestBody, a.hasher)

	version := model.VersionNumber(q.ResourceVersion)
	if q.BasedOn != "" || version == 0 || x.code != http.StatusOK {
		return
	}
	switch state := a.resource(x.target); {
	case version <= newestWhenSent:
		// That version existed before the request, so it is as if the request had named it.
		q.BasedOn = q.ResourceVersion
	case state.isWatched && len(a.awaitedEvents) < maxRemembered:
		a.awaitedEvents = append(a.awaitedEvents, awaitedEvent{resource: state, version: version, sent: x.sent})
	}
}

func (a *analysis) holdWrite(w heldWrite) {
	position := w.Event
	rank := rankWrite
	switch w.ResourceVersion {
	case "":
		// A deletion is answered without a version, so only time can put it before its watch event.
		position.Time = w.Received
	case w.BasedOn:
		// It found this version there, as a read does.
		rank = rankRead
	}
	a.held.Add(position, step{rank, func() { a.countWrite(w) }}, w.Size())
}

// countWrite judges a write, and tells the sink and the observers.
func (a *analysis) countWrite(w heldWrite) {
	result := a.judge(w)
	r := w.summary
	r.Object = w.Object
	r.Effect = assumedChange(w.ownerUID)
	switch {
	case result.Outcome == request.Refused:
		r.Outcome = model.Refused
		r.Effect = model.Effect{}
		a.count(result)
	case result.Outcome == request.Dropped:
		r.Outcome = model.Dropped
		r.Class = model.NoOp
		r.Cause = model.Identical
		r.DropExplanation = a.opts.Sink.ExplainDrop(result.Event)
		// Every write of an election takes, renews or releases the lock, so this was none.
		r.Election = false
		a.count(result)
	case isStored(result):
		r.Outcome = model.Stored
		if described := a.describe(result); described != nil {
			r.Effect = described.Effect()
		}
		a.countStored(result, r.Effect)
	default:
		r.IsUnjudgedRepeat = w.Verb == "patch" && a.hasWritten(w.Object)
		if !a.isLeftToInformers(w.Object) {
			a.count(result)
		}
	}
	a.rememberOwnWrite(result)
	a.observe(r)
}

func isStored(result request.Result) bool {
	switch result.Outcome {
	case request.Updated, request.Created, request.Deleted:
		return true
	case request.Unclassified:
		// The version moved on from the one that was sent, though that one is not at hand.
		return result.BasedOn != "" && result.ResourceVersion != ""
	default:
		return false
	}
}

// describe returns nil unless the result is an update that can be compared with the version before it.
func (a *analysis) describe(result request.Result) *model.Write {
	if result.Outcome != request.Updated {
		return nil
	}
	return a.opts.Sink.Describe(result.Update())
}

func (a *analysis) count(result request.Result) {
	if result.Outcome == request.Unclassified {
		if result.Verb == "delete" {
			// The start of a graceful deletion is no update.
			return
		}
		a.unclassified.Add(1)
	}
	result.SendTo(a.opts.Sink)
}

// countStored notes who stored a version, and counts it unless the informers will.
func (a *analysis) countStored(result request.Result, effect model.Effect) {
	key := versionOf(result.Event)
	if result.Outcome == request.Deleted {
		key = deletionOf(result.Event)
	}
	v := a.version(key)
	v.by = result.By
	v.effect = effect
	if !v.counted && !a.isLeftToInformers(result.Object) {
		v.counted = true
		a.count(result)
	}
}

// deletedInCollection takes one item of the response to a deletecollection.
func (a *analysis) deletedInCollection(x *exchange, object rawjson.Value, at time.Time) {
	// Such an object stays for now, and the response does not show what became of it.
	hasFinalizers := object.Get("metadata").Get("finalizers").First().Exists()
	hasGracePeriod := object.Get("spec").Get("nodeName").Exists()
	s, ok := a.readObject(x.target, object, at)
	if !ok || hasFinalizers || hasGracePeriod {
		return
	}
	s.By = new(x.requester())
	// The items of one deletecollection must not each be given its time.
	s.By.Waited = 0
	a.hold(s.Event, rankWrite, func() {
		a.objects.Forget(s.Object)
		deletion := request.Result{Request: &request.Request{Event: s.Event, Verb: "delete"}, Outcome: request.Deleted}
		a.countStored(deletion, assumedChange(s.ownerUID))
	})
}
