// Package operation describes one thing that was done to one object, in the terms that loops are found by:
// who did it, to which fields, and with hashes in place of values, so that masking hides no loop.
package operation

import (
	"time"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/model"
)

// Verb says what was done to an object.
type Verb uint8

// The verbs.
const (
	// Update is a stored write.
	Update Verb = iota
	// Drop is a write that the API server accepted and did not store.
	Drop
	// Unclassified is a write that it accepted, and that cannot be compared with the version before.
	Unclassified
	Refusal
	Create
	Delete
	// Query is a read, a watch or a review.
	Query
)

// Operation is one thing that was done to one object. Its versions and fields point into
// memory that is reused, so they are valid only while the operation is being observed.
type Operation struct {
	Verb Verb
	Time time.Time
	// Untimed is true when Time only keeps the order.
	Untimed bool
	Object  *model.Object
	By      Party
	Owner   *model.Owner
	// ResourceKey stands for the resource, NameKey for the object's name, and ObjectKey for
	// this one bearer of the name. OwnerKey is the owner's ObjectKey, or zero.
	ResourceKey, NameKey, ObjectKey, OwnerKey uint64
	// Bytes is the size of what was stored.
	Bytes int
	// Before is set for an Update. After is absent where no body was seen.
	Before, After fieldpath.Version

	// Write is set for an Update and a Drop.
	Write *model.Write
	// Fields and the next three describe an Update.
	Fields          []Field
	StatusOnly      bool
	GenerationMoved bool
	// HasMoreFields is true when there were too many differences to list.
	HasMoreFields bool

	// Request is set for a Refusal and a Query. Any operation whose request was seen has its Duration and ClientVersion.
	Request Request

	changes []classify.Change
	format  func(fieldpath.Path) string
}

// Request describes the request behind an operation.
type Request struct {
	Verb, Subresource string
	// Key is equal for equal requests from one client.
	Key           uint64
	Duration      time.Duration
	ClientVersion string
	// IsPartial is that of model.Query.
	IsPartial bool
	// Status is a Refusal's code and reason, and Cause and Field are from its first cause.
	Status, Cause, Field string
}

// New starts an operation on the given version of an object.
func New(verb Verb, at time.Time, object *model.Object, by Party, owner *model.Owner, after fieldpath.Version) *Operation {
	op := &Operation{Verb: verb, Time: at, Object: object, By: by, Owner: owner, After: after}
	op.ResourceKey = bounded.Hash(object.Group, object.Resource)
	op.NameKey = bounded.Mix(op.ResourceKey, bounded.Hash(object.Namespace, object.Name))
	op.ObjectKey = op.NameKey
	if object.UID != "" {
		op.ObjectKey = Key(object.UID)
	}
	if owner != nil {
		op.OwnerKey = Key(owner.UID)
	}
	return op
}

// Key is the ObjectKey of the object with a uid.
func Key(uid string) uint64 { return bounded.Hash(uid) }

// IsStored reports whether the operation reached etcd, and so may have woken someone.
func (op *Operation) IsStored() bool {
	return op.Verb != Drop && op.Verb != Refusal && op.Verb != Query
}

// ChangesState reports whether an update changed more than a spelling, an order, a time or an id.
func (op *Operation) ChangesState() bool {
	return op.Verb == Update && op.Write.Cause == model.Changed || op.hasChangedField()
}

// hasChangedField finds a change of metadata beside a graver difference, such as a reorder in the spec.
func (op *Operation) hasChangedField() bool {
	for i := range op.Fields {
		if op.Fields[i].IsChange() {
			return true
		}
	}
	return false
}
