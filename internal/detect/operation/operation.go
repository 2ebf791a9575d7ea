// Package operation reduces a write, creation, deletion or refusal to what is needed to find loops:
// hashes in place of values, which masking cannot hide, and the few facts that one object shows by itself.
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
	// Unclassified is a write that it accepted, and whose content was not logged.
	Unclassified
	Refusal
	Create
	Delete
)

// Operation is one thing that was done to one object.
type Operation struct {
	Verb   Verb
	Time   time.Time
	Object *model.Object
	By     Party
	Owner  *model.Owner
	// ResourceKey stands for the resource, NameKey for the object's name, and ObjectKey for
	// this one bearer of the name. OwnerKey is the owner's ObjectKey, or zero.
	ResourceKey, NameKey, ObjectKey, OwnerKey uint64
	// Bytes is the size of what was stored.
	Bytes   int
	Outcome Outcome
	Demand  Demand

	// Write is set for an Update and a Drop.
	Write *model.Write
	// Fields and the next three describe an Update. Fields is good only while the operation is being observed.
	Fields          []Field
	StatusOnly      bool
	GenerationMoved bool
	// StatusShared is true when more than one manager owns fields under status.
	StatusShared bool
	// changes and their paths are what Fields were made of. They are good only while the operation is being observed.
	changes []classify.Change
	paths   []string

	// Member describes a Create.
	Member Member
	// Status is a Refusal's code and reason.
	Status string
}

// New starts an operation on the given version of an object, which is absent where no body was seen.
func New(verb Verb, at time.Time, object *model.Object, by Party, owner *model.Owner, v fieldpath.Version) *Operation {
	op := &Operation{
		Verb: verb, Time: at, Object: object, By: by, Owner: owner,
		ResourceKey: bounded.Hash(object.Group, object.Resource), Outcome: outcomeOf(v), Demand: DemandOf(object, v),
	}
	op.NameKey = bounded.Mix(op.ResourceKey, bounded.Hash(object.Namespace, object.Name))
	if op.ObjectKey = op.NameKey; object.UID != "" {
		op.ObjectKey = Key(object.UID)
	}
	if owner != nil {
		op.OwnerKey = Key(owner.UID)
	}
	if verb == Create {
		op.Member = memberOf(op, v)
	}
	return op
}

// Key is the ObjectKey of the object with a uid.
func Key(uid string) uint64 { return bounded.Hash(uid) }

// IsStored reports whether the operation reached etcd, and so may have woken someone.
func (op *Operation) IsStored() bool { return op.Verb != Drop && op.Verb != Refusal }

// IsRealUpdate reports whether the operation changed more than a spelling, an order or a time.
func (op *Operation) IsRealUpdate() bool { return op.Verb == Update && !isRewrite(op.Write.Cause) }
