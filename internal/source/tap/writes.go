package tap

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request"
	"churn-exporter/internal/source/request/latest"
)

// versionKey names one stored version of an object, or its deletion.
type versionKey struct{ object, version string }

func versionOf(e model.Event) versionKey { return versionKey{latest.Key(e.Object), e.ResourceVersion} }

// deletionOf goes by uid, since the answer to a deletion and its event share no resourceVersion.
func deletionOf(e model.Event) versionKey {
	return versionKey{latest.Key(e.Object), "deleted " + e.UID}
}

// version is what has been made of one.
type version struct {
	// by and effect are set where the request that stored it passed the tap.
	by     *model.Requester
	effect model.Effect
	// sighted is set as soon as a watch brings it, delivered once the observers know of that, and counted once the sink has it.
	sighted, delivered, counted bool
}

func (a *analysis) version(key versionKey) *version {
	v, known := a.versions.Get(key)
	if !known {
		v = &version{}
		a.versions.Add(key, v)
	}
	return v
}

func (a *analysis) write(x *exchange) {
	newest := a.writing[x]
	delete(a.writing, x)
	in, r := x.intent(), x.summary(model.Failed)
	r.Name, r.Election = cmp.Or(r.Name, in.name), in.aboutElection || isElection(x.Object, x.response)
	q := &request.Request{
		Event: model.Event{Time: x.ended, Object: r.Object, By: &model.Requester{Controller: x.controller}},
		Verb:  x.verb, Subresource: x.subresource, Received: x.sent, BasedOn: in.basedOn,
	}
	response := string(x.response)
	var status rawjson.Value
	if x.code >= http.StatusBadRequest {
		status, _ = rawjson.Parse(response) // A response that is not JSON has no Status.
	}
	switch {
	case !q.SetStatus(request.ParseStatus(x.code, status)):
	case x.verb == "deletecollection" && q.Refusal == "":
		r.Outcome, r.Effect = model.Accepted, changed("")
	default:
		if q.Refusal == "" {
			a.readResponse(x, q, response, newest)
		}
		r.Object, r.Outcome = q.Object, model.Accepted
		if a.takes(q.Object) {
			rank := rankWrite
			if q.BasedOn != "" && q.BasedOn == q.ResourceVersion {
				// It found this version there, as a read does.
				rank = rankRead
			}
			date, state := x.date, a.resource(x.target)
			a.held.add(q.Event, rank, func() { a.judge(q, r, date, state.watched) })
			return
		}
	}
	a.observe(r)
}

func (a *analysis) readResponse(x *exchange, q *request.Request, response string, newestWhenSent uint64) {
	object, err := rawjson.Parse(response)
	if err != nil && response != "" {
		a.opts.Shed(model.ShedOversize)
	}
	q.ReadResponse(object)
	if q.UID == "" && x.verb == "delete" {
		q.UID = model.Sanitize(object.Get("details").Get("uid").Text())
	}
	a.admit(x.target, &q.Event)
	switch n, state := model.VersionNumber(q.ResourceVersion), a.resource(x.target); {
	case q.BasedOn != "" || n == 0 || x.code != http.StatusOK:
	case n <= newestWhenSent:
		// It is as if the request had named the version that it got back.
		q.BasedOn = q.ResourceVersion
	case state.watched && len(a.awaiting) < maxRemembered:
		a.awaiting = append(a.awaiting, awaited{state, n, x.sent})
	}
}

// deletedWithOthers takes one item of the answer to a deletecollection.
func (a *analysis) deletedWithOthers(x *exchange, s sighting) {
	// A finalizer or a grace period holds the object back, and the answer does not show what became of it.
	if gjson.Get(s.JSON, "metadata.finalizers.0").Exists() || gjson.Get(s.JSON, "spec.nodeName").Exists() {
		return
	}
	s.By = &model.Requester{Controller: x.controller}
	a.held.add(s.Event, rankWrite, func() {
		a.sequencer.Forget(s.Object)
		a.stored(deletionOf(s.Event), s.Event, changed(s.JSON), func() { a.opts.Sink.Deleted(s.Event) })
	})
}

// verdict is a request.Sink that keeps the one call that a request leads to.
type verdict struct {
	updated                   *model.Update
	created, deleted, dropped *model.Event
	refused                   *model.Refusal
}

func (v *verdict) Updated(u model.Update)  { v.updated = &u }
func (v *verdict) Created(e model.Event)   { v.created = &e }
func (v *verdict) Deleted(e model.Event)   { v.deleted = &e }
func (v *verdict) Dropped(e model.Event)   { v.dropped = &e }
func (v *verdict) Refused(r model.Refusal) { v.refused = &r }

// Unclassified is the verdict that is left when no other is set.
func (v *verdict) Unclassified(model.Event) {}

func (a *analysis) judge(q *request.Request, r model.Request, date string, isWatched bool) {
	a.decide(q, date, isWatched)
	v, sink := a.verdict, a.opts.Sink
	r.Object, r.Outcome, r.Effect = q.Object, model.Stored, changed(q.JSON)
	switch {
	case v.refused != nil:
		r.Outcome, r.Effect = model.Refused, model.Effect{}
		sink.Refused(*v.refused)
	case v.dropped != nil && v.dropped.By == q.By:
		// Each write of an election takes, renews or releases the lock.
		r.Outcome, r.Class, r.Cause, r.Election = model.Dropped, model.NoOp, model.Identical, false
		sink.Dropped(*v.dropped)
	case v.updated != nil:
		if w := sink.Describe(*v.updated); w != nil {
			r.Effect = w.Effect()
		}
		a.stored(versionOf(q.Event), q.Event, r.Effect, func() { sink.Updated(*v.updated) })
	case v.created != nil:
		a.stored(versionOf(q.Event), q.Event, r.Effect, func() { sink.Created(*v.created) })
	case v.deleted != nil:
		a.stored(deletionOf(q.Event), q.Event, r.Effect, func() { sink.Deleted(*v.deleted) })
	case q.BasedOn != "" && q.ResourceVersion != "":
		// The version moved on from the one that was sent, though the one before is not at hand.
		a.stored(versionOf(q.Event), q.Event, r.Effect, func() { a.unclassified(q) })
	default:
		r.IsUnjudgedRepeat = q.Verb == "patch" && a.written.Contains(latest.Key(q.Object))
		if r.Outcome = model.Accepted; a.covered == nil || !a.covered(q.Object) {
			a.unclassified(q)
		}
	}

	key := latest.Key(q.Object)
	attempts, _ := a.written.Get(key)
	attempts = slices.DeleteFunc(attempts, func(old attempt) bool { return !old.awaitsReview && q.Time.Sub(old.until) > reviewLag })
	own := attempt{from: q.Received, until: q.Time, awaitsReview: r.Outcome == model.Dropped}
	a.written.Add(key, bounded.Append(attempts, own, maxAttempts))
	a.observe(r)
}

// unclassified leaves out a binding, an eviction and the start of a graceful deletion, which are no updates.
func (a *analysis) unclassified(q *request.Request) {
	if q.Verb == "update" || q.Verb == "patch" {
		a.unclassifiedCount.Add(1)
		a.opts.Sink.Unclassified(q.Event)
	}
}

// stored notes who stored a version, and counts it unless the informers will.
func (a *analysis) stored(key versionKey, e model.Event, effect model.Effect, count func()) {
	v := a.version(key)
	v.by, v.effect = e.By, effect
	if !v.counted && (a.covered == nil || !a.covered(e.Object)) {
		v.counted = true
		count()
	}
}
