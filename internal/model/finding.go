package model

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Pattern says what repeats in a finding.
type Pattern string

// The patterns. docs/findings.md defines them.
const (
	NoOpLoop      Pattern = "no-op-loop"
	ReorderLoop   Pattern = "reorder-loop"
	TimestampLoop Pattern = "timestamp-loop"
	FlipFlop      Pattern = "flip-flop"
	VolatileValue Pattern = "volatile-value"
	Fight         Pattern = "fight"
	Growth        Pattern = "growth"
	RecreateLoop  Pattern = "recreate-loop"
	RejectedLoop  Pattern = "rejected-loop"
	WakeStorm     Pattern = "wake-storm"
	ReadLoop      Pattern = "read-loop"
)

// Patterns lists every pattern.
func Patterns() []Pattern {
	return []Pattern{NoOpLoop, ReorderLoop, TimestampLoop, FlipFlop, VolatileValue, Fight, Growth, RecreateLoop, RejectedLoop, WakeStorm, ReadLoop}
}

// Severity says whether a finding should wake anyone.
type Severity string

// The severities.
const (
	// Warning is a loop past the threshold for its harm.
	Warning Severity = "warning"
	// Info is a bug that is too slow to cost much.
	Info Severity = "info"
)

// Drive says what sets off each pass of a loop.
type Drive string

// The drives. docs/findings.md defines them.
const (
	OtherParty   Drive = "other"
	Timer        Drive = "timer"
	Self         Drive = "self"
	UnknownDrive Drive = "unknown"
)

// Harm says what a loop damages.
type Harm string

// The harms.
const (
	PodsRestart         Harm = "pods-restart"
	ConfigurationUndone Harm = "configuration-undone"
	StorageFills        Harm = "storage-fills"
	Load                Harm = "load"
)

// Gravity is highest for the worst harm, and zero for none.
func (h Harm) Gravity() int {
	return 1 + slices.Index([]Harm{Load, StorageFills, ConfigurationUndone, PodsRestart}, h)
}

// Recreation says how the objects of a recreate-loop come about.
type Recreation uint8

// The kinds of recreate-loop.
const (
	// SameName is one name made again after it is deleted.
	SameName Recreation = iota + 1
	// Replacement is a copy under a new name, in place of one that was deleted.
	Replacement
	// AfterEviction and AfterFailure are copies in place of one that ended so.
	AfterEviction
	AfterFailure
	// Revision is the next revision of something.
	Revision
	// RepeatedEvent is another Event with the same reason about the same object.
	RepeatedEvent
	// Pile is one more object beside the earlier ones.
	Pile
)

// MaxPaths is how many fields a finding lists. With that many, there may be more.
const MaxPaths = 8

// Finding is a sustained pattern of writes, merged across objects.
type Finding struct {
	ID       string   `json:"id"`
	Pattern  Pattern  `json:"pattern"`
	Severity Severity `json:"severity"`
	Harm     Harm     `json:"harm"`
	Drive    Drive    `json:"drive"`
	// PeriodSeconds is set for a timer.
	PeriodSeconds float64 `json:"periodSeconds,omitempty"`
	Group         string  `json:"group"`
	Resource      string  `json:"resource"`
	Kind          string  `json:"kind"`
	// AlsoOn holds the other resources in the same bug, each Qualified.
	AlsoOn []string `json:"alsoOn,omitempty"`
	// Namespace is Other where a wide storm is folded into one finding. Namespaces then counts them, and Examples are NAMESPACE/NAME.
	Namespace   string   `json:"namespace"`
	Namespaces  int      `json:"namespaces,omitempty"`
	Controllers []string `json:"controllers"`
	// Identities describes each of the Controllers, once for each account that it wrote as. It is empty if only their names are known.
	Identities []Identity `json:"identities,omitempty"`
	// Inferred holds the Controllers that are only a guess.
	Inferred []string `json:"inferred,omitempty"`
	Suspects []string `json:"suspects"`
	Paths    []string `json:"paths"`
	// OtherPaths are the fields of the resources in AlsoOn. They follow its own in Paths, once the finding is described.
	OtherPaths []string `json:"-"`
	// Objects counts the objects that take part, and Examples names the first few.
	Objects         int        `json:"objects"`
	Examples        []string   `json:"examples"`
	Owner           *Owner     `json:"owner,omitempty"`
	WritesPerMinute float64    `json:"writesPerMinute"`
	Rollout         bool       `json:"rollout"`
	FollowOn        []FollowOn `json:"followOn"`
	FirstSeen       time.Time  `json:"firstSeen"`
	LastSeen        time.Time  `json:"lastSeen"`
	// Open is false once the finding has cleared.
	Open bool `json:"open"`
	// Unobserved is true while its resource cannot be watched. It then stays open, as it was last seen.
	Unobserved      bool      `json:"unobserved,omitempty"`
	UnobservedSince time.Time `json:"unobservedSince,omitzero"`
	// Episodes is set once the finding has cleared and come back. It ends with the present one.
	Episodes []Episode `json:"episodes,omitempty"`
	// Remaining is set in a report, which gives a finding at its widest, if some of its fields or objects stopped before the rest.
	Remaining *Remaining `json:"remaining,omitempty"`
	Cost      Cost       `json:"cost"`
	// Accepted is set for a loop that an `expected:` entry keeps from being a finding.
	Accepted *Acceptance `json:"accepted,omitempty"`
	// Verb is set for a loop of reads, whose WritesPerMinute counts reads, and Storm for a wake-storm.
	Verb    string `json:"verb,omitempty"`
	Storm   *Storm `json:"wake,omitempty"`
	Summary string `json:"summary"`
	Advice  Advice `json:"advice"`
	// DropExplanation is that of the latest sample, in a no-op-loop.
	DropExplanation

	// ObservedAgain is true only in the news that it has ceased to be Unobserved.
	ObservedAgain bool `json:"-"`
	// FastestPerMinute is the rate on its busiest object and field.
	FastestPerMinute float64 `json:"-"`
	// Fix is the advice in one short sentence from a fixed set, fit to be a label.
	Fix string `json:"fix"`
	// ClearsAfter is the quiet time that ends the finding.
	ClearsAfter time.Duration `json:"-"`
	// Disputes holds what the parties undo, object by object. MoreDisputes is true when some found no room.
	Disputes     []Dispute `json:"-"`
	MoreDisputes bool      `json:"-"`
	// MayHaveMeaning is true when the order, spelling or time that is rewritten is not known to be harmless.
	MayHaveMeaning bool `json:"-"`
	// Cause is that of the latest difference that was part of the finding.
	Cause Cause `json:"-"`
	// Refusal is the latest answer in a rejected-loop, such as "409 Conflict".
	Refusal string `json:"-"`
	// Remover is the one of two Controllers that takes away what the other sets or creates, in a flip-flop or a recreate-loop.
	Remover string `json:"-"`
	// Restorer is the party of a fight that only puts a value back.
	Restorer string `json:"restorer,omitempty"`
	// ExpectedEntry is the `expected:` entry that would accept the finding, as YAML.
	ExpectedEntry string `json:"-"`
	// Recreation is set for a recreate-loop.
	Recreation Recreation `json:"-"`
	// GenerationClimbs is true when the writes raise metadata.generation.
	GenerationClimbs bool `json:"-"`
	// Untimed is true where the input had no clock, so that rates and times mean nothing.
	Untimed bool  `json:"-"`
	Clues   Clues `json:"-"`
	// Timeline and Samples hold the latest writes, oldest first.
	Timeline []Turn   `json:"-"`
	Samples  []*Write `json:"-"`
}

// Clues are what a finding's objects show about its cause. They choose advice, and never raise or silence anything.
type Clues struct {
	// EndReason is the reason that the last of the replaced objects gave for its failure or eviction.
	EndReason string
	// OwnerNamespace is set where a new object's owner is in another namespace.
	OwnerNamespace  string
	OwnerIsDeleting bool
	// HasTimeToLive is true for a Job with ttlSecondsAfterFinished.
	HasTimeToLive bool
	// RefusalCause and RefusedField are from the first cause in a refusal.
	RefusalCause, RefusedField string
	// StoresOwnVersion is true when each write stores the object's last resourceVersion, and
	// IsOwnSource when an annotation also names the object itself as where it was copied from.
	StoresOwnVersion, IsOwnSource bool
	// IsProgress is true for a number that seems to be on its way to an end.
	IsProgress bool
	// SecretsUnseen is true when Secrets are not watched, so that a loop in one would show only by its effects.
	SecretsUnseen bool
}

// Remaining is what still looped at a finding's last write.
type Remaining struct {
	Paths           []string `json:"paths"`
	Objects         int      `json:"objects"`
	WritesPerMinute float64  `json:"writesPerMinute"`
}

// Cost is what a finding takes at its rate. Bytes and Share include the follow-on writes.
type Cost struct {
	BytesPerHour    float64 `json:"bytesPerHour"`
	FollowOnPerHour float64 `json:"followOnPerHour"`
	RolloutsPerHour float64 `json:"rolloutsPerHour"`
	// FollowOnPerWrite is how many writes by others each of its own sets off.
	FollowOnPerWrite float64 `json:"followOnPerWrite"`
	// Share is its part of all that was written while it ran, from 0 to 1.
	Share float64 `json:"share"`
}

// Acceptance is what an `expected:` entry says about the loops that it covers.
type Acceptance struct {
	Reason string    `json:"reason"`
	Until  time.Time `json:"until,omitzero"`
}

// ExpectedShare is the part of one controller's latest writes of one class that `expected:` entries cover.
type ExpectedShare struct {
	Controller, Group, Resource, Namespace string
	Class                                  Class
	Share                                  float64
}

// Episode is one stretch of time for which a finding was open.
type Episode struct {
	FirstSeen time.Time `json:"firstSeen"`
	LastSeen  time.Time `json:"lastSeen"`
}

// FollowOn counts what one controller wrote to one resource in response to a finding's writes.
type FollowOn struct {
	Controller string `json:"controller"`
	Group      string `json:"group"`
	Resource   string `json:"resource"`
	Writes     int    `json:"writes"`
}

// Turn is one mark on a finding's timeline.
type Turn struct {
	Time       time.Time
	Controller string
}

// Advice says how to stop a finding.
type Advice struct {
	Steps    []string
	Snippets []Snippet
}

// Snippet is configuration to paste, and the sentence that says where.
type Snippet struct {
	Where, YAML string
}

// MarshalJSON gives the advice as one text, with a blank line between its parts.
func (a Advice) MarshalJSON() ([]byte, error) {
	parts := append([]string(nil), a.Steps...)
	for _, s := range a.Snippets {
		parts = append(parts, s.Where, s.YAML)
	}
	return json.Marshal(strings.Join(parts, "\n\n"))
}

// Refusal is a request that the API server refused.
type Refusal struct {
	Event
	// Verb is the API server's word, such as patch or delete.
	Verb        string
	Subresource string
	// Status is the code and its reason.
	Status string
	// Cause is the type of the first cause in the server's answer, such as DisruptionBudget or FieldValueInvalid,
	// and Field is the field that it names. The server's message is left out, because it may quote values.
	Cause, Field string
}

// Concerns reports whether a changed path is one of the finding's, or an item of one.
func (f *Finding) Concerns(path string) bool {
	return slices.ContainsFunc(f.Paths, func(own string) bool { return path == own || strings.HasPrefix(path, own+"[") })
}

// InNamespace spells one of the finding's Examples with its namespace.
func (f *Finding) InNamespace(name string) string {
	if f.Namespace == Other {
		return name
	}
	return Namespaced(f.Namespace, name)
}
