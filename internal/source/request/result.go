package request

import (
	"time"

	"churn-exporter/internal/model"
)

// Outcome says what became of a write request.
type Outcome int

// The outcomes.
const (
	// Accepted succeeded and is no update: a binding, an eviction, or a repeated deletion.
	Accepted Outcome = iota
	// Unclassified is an update that cannot be proved either stored or dropped.
	Unclassified
	Updated
	Dropped
	Created
	Deleted
	Refused
)

// Result is the judgement of one request.
type Result struct {
	*Request
	Outcome Outcome
	// OldResourceVersion, OldJSON and OldTime describe the version that an Updated request replaced.
	OldResourceVersion, OldJSON string
	OldTime                     time.Time
}

// Sink also takes refused writes, which only a source of requests sees.
type Sink interface {
	model.Sink
	Refused(model.Refusal)
	// Unclassified is an accepted update that lacks the version before it or, if it has no ResourceVersion, its response.
	Unclassified(model.Event)
}

// AsDropped returns the result of a request that is proved to have stored nothing, with what it sent.
func (q *Request) AsDropped() Result {
	q.Sent = q.sentObject()
	return Result{Request: q, Outcome: Dropped}
}

// Size returns the bytes of the request's bodies.
func (q *Request) Size() int { return len(q.JSON) + len(q.Body.Data) }

// Update returns the stored write of a request that is Updated.
func (r Result) Update() model.Update {
	return model.Update{Event: r.Event, OldResourceVersion: r.OldResourceVersion, OldJSON: r.OldJSON, OldTime: r.OldTime}
}

// SendTo calls the sink's method for the outcome, if there is one.
func (r Result) SendTo(sink Sink) {
	switch r.Outcome {
	case Accepted:
	case Unclassified:
		sink.Unclassified(r.Event)
	case Updated:
		sink.Updated(r.Update())
	case Dropped:
		sink.Dropped(r.Event)
	case Created:
		sink.Created(r.Event)
	case Deleted:
		sink.Deleted(r.Event)
	case Refused:
		sink.Refused(model.Refusal{
			Event:       r.Event,
			Verb:        r.Verb,
			Subresource: r.Subresource,
			Status:      r.Refusal,
			Cause:       r.Cause,
			Field:       r.Field,
		})
	}
}
