package model

import "errors"

// ErrTooManyReaders is the answer to a new reader of a feed that already has as many as it allows.
var ErrTooManyReaders = errors.New("too many watches are open already")

// Verb says what an Entry did to its object.
type Verb string

// The verbs. Only an update has a class and changes.
const (
	VerbUpdate Verb = "update"
	VerbCreate Verb = "create"
	VerbDelete Verb = "delete"
	VerbRefuse Verb = "refuse"
)

// Entry is one line of a feed of writes.
type Entry struct {
	Verb Verb `json:"verb"`
	*Write
	// Refusal is the API server's answer, such as "409 Conflict".
	Refusal  string   `json:"refusal,omitempty"`
	Identity Identity `json:"identity"`
}

// Batch is what a feed has taken in since a cursor.
type Batch struct {
	Items []Entry `json:"items"`
	// Cursor asks for what follows. Until it is sent, the same items can be read again.
	Cursor string `json:"cursor"`
	// Missed counts the writes before Items that there was no room to hold.
	Missed uint64 `json:"missed,omitempty"`
	// Reset is true when the cursor was unknown, so that any number of writes may have been missed.
	Reset bool `json:"reset,omitempty"`
}

// Status says how much of a namespace or a resource an exporter can see.
type Status struct {
	Version string `json:"version"`
	Ready   bool   `json:"ready"`
	// LookingBack is true while the writes that the API server remembers are being read.
	LookingBack bool `json:"lookingBack"`
	// ReachSeconds says how far back the writes to each resource have been seen.
	ReachSeconds  map[string]int `json:"reachSeconds"`
	UptimeSeconds int            `json:"uptimeSeconds"`
	Admission     bool           `json:"admission"`
	Tap           bool           `json:"tap"`
	// SomeNamespaces is true when the exporter's flags leave out any namespace.
	SomeNamespaces bool `json:"someNamespaces,omitempty"`
	// NamespaceExcluded is true when the exporter's flags leave out the namespace that was asked about.
	NamespaceExcluded bool             `json:"namespaceExcluded,omitempty"`
	Resources         []ResourceStatus `json:"resources"`
	// Unavailable lists the API versions that do not answer discovery.
	Unavailable []string `json:"unavailable,omitempty"`
	// ConfigError says why the latest --config is not in use.
	ConfigError string `json:"configError,omitempty"`
}

// ResourceStatus is a Coverage as the API gives it.
type ResourceStatus struct {
	// Name is Qualified.
	Name       string `json:"name"`
	Namespaced bool   `json:"namespaced"`
	State      State  `json:"state"`
	Reason     string `json:"reason,omitempty"`
	Gaps       uint64 `json:"gaps,omitempty"`
}
