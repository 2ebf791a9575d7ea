package model

import "time"

// Outcome says what became of a request that passed the tap.
type Outcome string

// The outcomes of a write.
const (
	Stored  Outcome = "stored"
	Dropped Outcome = "dropped"
	// Accepted was answered 2xx, and cannot be told to have been stored or dropped.
	Accepted Outcome = "accepted"
	Refused  Outcome = "refused"
	// Failed was throttled, met a server's error, or got no answer.
	Failed Outcome = "failed"
)

// The outcomes of other requests.
const (
	// Read is a GET or LIST outside any cache.
	Read Outcome = "read"
	// Cached is a watch, or the LIST that came before one.
	Cached Outcome = "cached"
	// Passed neither reads nor writes an object: discovery, a review, a dry run, a log or an exec.
	Passed Outcome = "passed"
)

// IsWrite reports whether the request asked for something to be stored or deleted.
func (o Outcome) IsWrite() bool { return o != Read && o != Cached && o != Passed }

// Request is one request that passed the tap, without its bodies, query or headers.
type Request struct {
	// Time is when it was sent.
	Time time.Time
	// Duration is how long the response took. For a watch, it ends with the response's header.
	Duration   time.Duration
	Controller string
	// Verb is the API server's word: get, list, watch, create, update, patch, delete or deletecollection.
	Verb string
	Object
	Subresource string
	// GenerateName is the prefix of the name, if the API server chose the rest.
	GenerateName string
	// Discovery is the GROUP/VERSION whose resources a discovery request asked for.
	Discovery string
	// Code is zero if the API server did not answer.
	Code    int
	Outcome Outcome
	Reasons
	// Effect is set for a write that was answered 2xx.
	Effect
	// IsUnjudgedRepeat marks a patch, of an object that was written before, whose effect cannot be told.
	IsUnjudgedRepeat bool
	// Election marks the reads, writes and Events of leader election.
	Election bool
	// LeaseDuration is set on a read of a Lease that someone holds.
	LeaseDuration time.Duration
}

// Reasons holds the short, fixed words that the response to a write gave. It never holds a message, which may quote values.
type Reasons struct {
	// EventType is Normal or Warning, for a write of an Event.
	EventType string `json:"type,omitempty"`
	// Reason is that of the Event, or of the refusal.
	Reason string `json:"reason,omitempty"`
}

// Effect is what a write changed, without the values.
type Effect struct {
	Class Class    `json:"class,omitempty"`
	Cause Cause    `json:"cause,omitempty"`
	Paths []string `json:"paths,omitzero"`
	DropExplanation
	// OwnerUID is that of the object's controlling owner.
	OwnerUID string `json:"-"`
}

// Effect leaves out all but the first few paths.
func (w *Write) Effect() Effect {
	const mostPaths = 8
	e := Effect{Class: w.Class, Cause: w.Cause, Paths: []string{}, DropExplanation: w.DropExplanation}
	for _, c := range w.Changes[:min(len(w.Changes), mostPaths)] {
		e.Paths = append(e.Paths, c.Path)
	}
	if w.Owner != nil {
		e.OwnerUID = w.Owner.UID
	}
	return e
}

// IsWaste is that of Write.
func (e Effect) IsWaste() bool { return (&Write{Class: e.Class, Cause: e.Cause}).IsWaste() }

// RequestCount counts requests that are alike.
type RequestCount struct {
	Controller  string  `json:"controller"`
	Verb        string  `json:"verb,omitempty"`
	Code        int     `json:"code,omitempty"`
	Outcome     Outcome `json:"outcome"`
	Group       string  `json:"group"`
	Resource    string  `json:"resource"`
	Subresource string  `json:"subresource,omitempty"`
	Namespace   string  `json:"namespace"`
	Name        string  `json:"name"`
	Count       int     `json:"count"`
	Reasons
	Effect
	// AllowedBy is set for writes that are listed, but do not fail the run.
	AllowedBy Allowance `json:"allowedBy,omitempty"`
}

// Allowance says why a write does not fail a run.
type Allowance string

// The allowances.
const (
	NormalEvent   Allowance = "normal-event"
	ExpectedEntry Allowance = "expected"
	InBaseline    Allowance = "baseline"
)

// ObjectCount counts the objects of one resource.
type ObjectCount struct {
	Group    string `json:"group"`
	Resource string `json:"resource"`
	Objects  int    `json:"objects"`
}
