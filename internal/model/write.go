package model

import (
	"encoding/json"
	"strings"
	"time"
)

// Class says how much a write changed.
type Class string

// The classes, from least to most.
const (
	NoOp          Class = "no-op"
	TimestampOnly Class = "timestamp-only"
	MetadataOnly  Class = "metadata-only"
	Real          Class = "real"
)

// Classes lists the classes from least to most.
func Classes() [4]Class { return [4]Class{NoOp, TimestampOnly, MetadataOnly, Real} }

// Wasted reports whether writes of the class change nothing but spelling, order or time.
func (c Class) Wasted() bool { return c == NoOp || c == TimestampOnly }

// Cause says what kind of difference gave a write its class.
type Cause string

// The causes. docs/classes.md says which go with which class.
const (
	Identical     Cause = "identical"
	Bookkeeping   Cause = "bookkeeping"
	Equivalent    Cause = "equivalent"
	Reorder       Cause = "reorder"
	Heartbeat     Cause = "heartbeat"
	Timestamp     Cause = "timestamp"
	GenerationAck Cause = "generation-ack"
	Volatile      Cause = "volatile"
	Changed       Cause = "change"
	// Uncompared is a stored write whose old version is unknown. It may have changed anything, so its class is Real.
	Uncompared Cause = "uncompared"
)

// Evidence says how a write's controller is known.
type Evidence string

// The kinds of evidence, strongest first.
const (
	ByRequest       Evidence = "request"
	ByManagedFields Evidence = "managed-fields"
	Inferred        Evidence = "inferred"
	NoEvidence      Evidence = "none"
)

const (
	// Unknown is the controller of a write whose writer left no trace.
	Unknown = "_unknown"
	// Other stands for all the names that did not fit within a limit.
	Other = "_other"
)

// Write is one classified and attributed update, masked and safe to show.
type Write struct {
	Time time.Time `json:"time"`
	Object
	ResourceVersion string   `json:"resourceVersion"`
	Class           Class    `json:"class"`
	Cause           Cause    `json:"cause"`
	Controller      string   `json:"controller"`
	Evidence        Evidence `json:"evidence"`
	Changes         []Change `json:"changes"`
	// ChangesOmitted counts the differences that did not fit in Changes.
	ChangesOmitted int    `json:"changesOmitted,omitempty"`
	User           string `json:"user,omitempty"`
	// Suspects could have made a write whose controller is unknown. The likeliest comes first.
	Suspects []string `json:"suspects,omitempty"`
	Owner    *Owner   `json:"owner,omitempty"`
	Rollout  bool     `json:"rollout,omitempty"`
	// Overwrote holds the managers in Overwritten, sorted.
	Overwrote   []string    `json:"overwrote,omitempty"`
	Overwritten []Overwrite `json:"overwritten,omitempty"`
	DropExplanation
	// Bytes is the JSON size of what was stored: zero for a dropped write.
	Bytes int `json:"-"`
	// APIGroup is that of the writer's Identity.
	APIGroup string `json:"-"`
}

// Writer returns what the write shows of the program that made it.
func (w *Write) Writer() Identity {
	return Identity{Controller: w.Controller, Account: OperatorAccount(w.Controller, w.User), APIGroup: w.APIGroup}
}

// IsWaste reports whether the write was needless. Heartbeats do not count, or the nodes' Leases would top every ranking.
func (w *Write) IsWaste() bool { return w.Class.Wasted() && w.Cause != Heartbeat }

// Change is one difference. Old or New is null where the field is absent.
type Change struct {
	Path  string          `json:"path"`
	Old   json.RawMessage `json:"old"`
	New   json.RawMessage `json:"new"`
	Class Class           `json:"class"`
	Cause Cause           `json:"cause"`
	// Masked and Clipped say that Old and New are not the whole values.
	Masked  bool `json:"masked,omitempty"`
	Clipped bool `json:"clipped,omitempty"`
	// OldNotKept marks the one change of an Uncompared write, whose Old and New are only notes.
	OldNotKept bool `json:"oldNotKept,omitempty"`
}

// Overwrite is one manager's field that a write changed or removed.
type Overwrite struct {
	Manager string `json:"manager"`
	Path    string `json:"path"`
	// MaybeOwn is true when the writer is unknown, and may be Manager itself.
	MaybeOwn bool `json:"maybeOwn,omitempty"`
}

// Owner is an object's controlling owner, whose controller each write wakes.
type Owner struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	UID        string `json:"uid"`
}

// Group is the owner's API group.
func (o *Owner) Group() string {
	if group, _, hasGroup := strings.Cut(o.APIVersion, "/"); hasGroup {
		return group
	}
	return ""
}
