// Package proof says what an operation shows about its writer: that it changed nothing, undid another's
// write, came back to an earlier state, made an object again, or asked again.
//
// A proof uses equality, time, and what the Kubernetes API itself defines. It never reads the name of a
// custom field, a label or a product. It knows no threshold: package finding counts the occurrences.
//
// Nothing in it is safe for concurrent use.
package proof

import (
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// Kind is one thing that an operation can show.
type Kind uint8

// The kinds, in the order in which they explain a bug: where several meet, the first names the finding.
const (
	// Undone is a write that takes back what another party wrote to a field or an item.
	Undone Kind = iota
	// SameName is an object created under a name that was used before.
	SameName
	// Replacement is a copy under a new name, in place of one that ended without success.
	Replacement
	// Copy is one more equal object than its owner asks for.
	Copy
	// Reordered changed only an order.
	Reordered
	// Returned brought an object back to a state that it had before.
	Returned
	// Reverted is a Returned outside status, after a short cycle. It undoes configuration, however slow it is.
	Reverted
	// Grown added to a list or a map in which nothing else changes.
	Grown
	// Restamped, Heartbeat and NewID changed only a time, the time of a known heartbeat, or an id in a message.
	Restamped
	Heartbeat
	NewID
	// Unchanged was dropped, or changed only a spelling.
	Unchanged
	// Refused is a refused request, and BlockedEviction an eviction that a disruption budget refused.
	Refused
	BlockedEviction
	// Listed is a LIST or a watch, Fetched a GET, and Reviewed an access review or a token request.
	Listed
	Fetched
	Reviewed
	// Restart replaces Pods without a new image.
	Restart
	// NewValue, NewObject and Pile prove nothing. They are a state that is new, an object that
	// differs from the rest of its family, and one that makes its kind more numerous than ever.
	NewValue
	NewObject
	Pile

	// Kinds is how many there are.
	Kinds
)

// Occurrence is one instance of a Kind.
type Occurrence struct {
	Kind    Kind
	Pattern model.Pattern
	// Subject is equal for the occurrences that repeat one another. Topic is equal for the same field or family, on any object.
	Subject, Topic uint64
	// Certain is false where healthy work may look the same. Such occurrences need a steady period or a high rate to be raised.
	Certain bool
	// Accumulated is how many of the earlier occurrences' entries or objects are still there, for Grown, Copy and Pile.
	Accumulated int
	// Places are the fields that show it.
	Places []Place

	// Recreation is set for a creation.
	Recreation model.Recreation
	// Remover is the party that takes away what the writer sets or creates, if that may be another one.
	Remover string
	// Clues are what the object shows about the cause.
	Clues model.Clues
}

// Place is a field, or the list or map that holds it.
type Place struct {
	*operation.Field
	// Depth is how many steps of the field's path lead to the place.
	Depth int
	// Disputed is true, in an Undone, once the field has been taken back and forth.
	Disputed bool
	// IsNewEntry is true, in an Undone, for an entry that is put back under a new name.
	IsNewEntry bool
}

// Result is all that one operation shows. It is valid until the next call of Observe.
type Result struct {
	Occurrences []Occurrence
	// FollowOn is true for an operation that only answers another.
	FollowOn bool
	// Origin stands for the object, or the family, whose write began the chain that this operation is part of.
	Origin uint64
	// IsInherited is true when an earlier operation began that chain, and false when this one does.
	IsInherited bool
	// Prompted is true when the operation comes soon after another party's write.
	Prompted bool
}

// The bounds. docs/architecture.md lists them for users.
const (
	maxObjects = 20000
	maxPlaces  = model.MaxPaths
)

// Prover remembers enough of objects and families to see what repeats.
type Prover struct {
	objects  *bounded.Table[object]
	owners   *owners
	families *families
	evicted  func(Eviction)
	// occurrences and places are reused for each operation.
	occurrences []Occurrence
	places      []Place
}

// object is the recent past of one object.
type object struct {
	trigger    trigger
	dependents dependentChanges
	states     states
	writes     writeLog
	growing    []growth
	// changes counts the writes that may be part of a cycle: those that undid another, or changed its state and were no follow-on.
	changes int
	// hasRolledOut is true once one of those writes has changed its pod template.
	hasRolledOut bool
	// lastBy and lastAt describe its latest stored write.
	lastBy operation.Party
	lastAt time.Time
	// workedAt is when a write last gave one of its fields a value that was no return, in Unix nanoseconds.
	workedAt int64
	// unprovoked counts its writes that were no follow-on, since the last that needed an answer.
	unprovoked int
	// isContended is true from a write that met a conflict until one is stored.
	isContended bool
}

// New returns a prover that calls evicted with each record that it has no room for.
func New(evicted func(Eviction)) *Prover {
	evictedObject := func(o *object, now time.Time) { evicted(o.eviction(now)) }
	// The families report only a member that is in the middle of being replaced again and again.
	evictedMember := func() { evicted(Eviction{Kinds: []Kind{Replacement}, Count: 1}) }
	owners := newOwners()
	return &Prover{
		objects: bounded.NewTable(maxObjects, evictedObject, func(*object) {}),
		owners:  owners, families: newFamilies(owners, evictedMember), evicted: evicted,
	}
}

// Listed takes an object that was there before its watch began, for the dependents that it asks for.
func (p *Prover) Listed(op *operation.Operation) { p.owners.note(op) }

// Observe says what an operation shows, and remembers it for those to come.
func (p *Prover) Observe(op *operation.Operation) Result {
	p.occurrences = p.occurrences[:0]
	clear(p.places)
	p.places = p.places[:0]

	own := p.objects.Peek(op.ObjectKey)
	result := p.trace(op, own)
	if op.IsStored() {
		p.owners.note(op)
	}
	switch op.Verb {
	case operation.Update:
		p.families.noteEnd(op)
		p.proveUpdate(op, own, result.FollowOn)
	case operation.Drop:
		p.proveDrop(op)
	case operation.Create:
		p.proveCreation(op)
		result.FollowOn = op.By.IsControlPlane() && !isRemade(p.occurrences)
	case operation.Delete:
		p.families.noteEnd(op)
	case operation.Refusal:
		p.proveRefusal(op)
	case operation.Query:
		p.proveQuery(op)
	}
	result.Occurrences = p.occurrences
	p.remember(op, &result)
	return result
}

func (p *Prover) add(o Occurrence) { p.occurrences = append(p.occurrences, o) }

// row returns an object's memory, or nil if there is no room for it.
func (p *Prover) row(op *operation.Operation) *object {
	own := p.objects.Row(WriterKey(op), op.ObjectKey, op.ObjectKey, op.Time)
	if own == nil {
		p.evicted(Eviction{Kinds: provedByPast, Count: 1, At: op.Time})
	}
	return own
}

// WriterKey is shared by what one controller does to one resource. When room runs out, the busiest of these is evicted from.
func WriterKey(op *operation.Operation) uint64 {
	return bounded.Mix(op.ResourceKey, bounded.Hash(op.By.Controller()))
}

// placesOf names the fields of an update that pass a test.
func (p *Prover) placesOf(op *operation.Operation, pass func(*operation.Field) bool) []Place {
	start := len(p.places)
	for i := range op.Fields {
		if f := &op.Fields[i]; pass(f) && len(p.places)-start < maxPlaces {
			p.places = append(p.places, Place{Field: f, Depth: f.NamedDepth()})
		}
	}
	return p.places[start:]
}

// General is equal for one place on different objects.
func (p Place) General() uint64 { return p.GeneralAt(p.Depth) }
