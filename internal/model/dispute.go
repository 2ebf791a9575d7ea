package model

// Dispute is one thing that a finding's parties undo on one object. It holds only what masking has let through.
type Dispute struct {
	// Object may be of any of the finding's resources. It has no UID, as a rule selects by name.
	Object Object
	// Path is one of the finding's paths.
	Path  string
	Shape Shape
	// Item names a ListItem by its keys, as in name=A, or by its value. It is empty if neither may be shown.
	Item string
	// JQ and Pointer select what is disputed and nothing else, whatever the order of any list. Each is empty where it cannot.
	JQ, Pointer string
	// InList is true for an item of a list, and for all that lies inside one.
	InList bool
	// IsRemoved is true once a party has taken it away, and not only given it another value.
	IsRemoved bool
}

// Shape says which part of a field is disputed.
type Shape uint8

// The shapes.
const (
	// WholeValue is a string, a number or a boolean.
	WholeValue Shape = iota
	// ListItem is one item that joins and leaves a list.
	ListItem
	// NewEntries are items or keys that come back under a new name each time.
	NewEntries
	// Arrangement is the order of a field's items, or how it says that it has none.
	Arrangement
	// PartOfText is some of a document that is kept in a string.
	PartOfText
)
