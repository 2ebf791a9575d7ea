package model

import "encoding/json"

// DropReason says why a request left the stored object as it was.
type DropReason string

// The reasons for a field that differs between the request and the stored object.
const (
	// Defaulted is a field that the request left out, and that the server filled in.
	Defaulted DropReason = "defaulted"
	// Respelled is a value that the server stores in another spelling, such as 1 for 1000m.
	Respelled DropReason = "respelled"
	// Ignored is a value that the server discarded or replaced.
	Ignored DropReason = "ignored"
)

// The reasons for a request in which no field differs.
const (
	EmptyPatch   DropReason = "empty-patch"
	SameAsStored DropReason = "same-as-stored"
)

// DropExplanation compares a dropped write's request with the stored object.
// It is zero for any other write, and where the source did not see the request's body.
type DropExplanation struct {
	// DropReason is that of the first field in Sent, if there is one.
	DropReason DropReason  `json:"dropReason,omitempty"`
	Sent       []SentField `json:"sent,omitzero"`
	// SentOmitted counts the fields that did not fit in Sent.
	SentOmitted int `json:"sentOmitted,omitempty"`
}

// SentField is one field in which a request differs from the stored object. Sent or Stored is null where the field is absent.
type SentField struct {
	Path   string          `json:"path"`
	Sent   json.RawMessage `json:"sent"`
	Stored json.RawMessage `json:"stored"`
	Reason DropReason      `json:"reason"`
	// Masked and Clipped say that Sent and Stored are not the whole values.
	Masked  bool `json:"masked,omitempty"`
	Clipped bool `json:"clipped,omitempty"`
}

// SentObject is the object as a dropped request would have left it, had the server taken it literally.
type SentObject struct {
	// JSON is like that of an Event. It is empty for an empty patch.
	JSON         string
	IsEmptyPatch bool
	// HasDefaults is true if the server had filled in its defaults before the source saw the request.
	HasDefaults bool
}

// FieldDropReasons lists the reasons that a SentField can have, in the order in which they are shown.
func FieldDropReasons() []DropReason { return []DropReason{Ignored, Respelled, Defaulted} }
