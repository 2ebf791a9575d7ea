// Package pattern says what an operation repeats. Each detector has a file, and knows no threshold and
// no exception: it reports what it saw, and package finding decides whether that matters.
// Nothing in it is safe for concurrent use.
package pattern

import (
	"churn-exporter/internal/detect/cause"
	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/model"
)

// detector reports whether what happened to a subject is one turn of its pattern.
type detector struct {
	pattern model.Pattern
	detect  func(*Subject) bool
}

// detectors stand in the order in which they explain a subject: an undoing is a fight before it is a flip-flop.
var detectors = []detector{fight, recreate, reorder, flipFlop, growth, timestamp, volatile, noOp, rejected}

// Rank is lowest for the pattern that explains most, and so names a finding in which several meet.
func Rank(p model.Pattern) int {
	for i, d := range detectors {
		if d.pattern == p {
			return i
		}
	}
	return len(detectors)
}

// AtRank is the inverse of Rank.
func AtRank(rank int) model.Pattern { return detectors[rank].pattern }

// Subject is something that can repeat, with what is remembered of it: a field or collection of an
// object, a family of objects, or with neither, the request as a whole.
type Subject struct {
	*operation.Operation
	Link cause.Link
	// Key is the same for each operation on the subject. Group is shared by the subjects that give way together when room runs out.
	Key, Group uint64
	// EndsWith is the NameKey of the object whose deletion ends the subject, or zero.
	EndsWith uint64

	Field *operation.Field
	// Before is what the field's earlier writes say about this one.
	Before FieldPast
	Family *FamilyPast
}

// Path is empty unless the subject is a field or a collection.
func (s *Subject) Path() string {
	if s.Field == nil {
		return ""
	}
	return s.Field.Path
}

// Repeat is one turn of a pattern.
type Repeat struct {
	*Subject
	Pattern model.Pattern
}

// Detector remembers enough of fields and families to see what repeats.
type Detector struct {
	fields   *bounded.Table[fieldMemory]
	families *families
	subjects []Subject
	repeats  []Repeat
}

// New calls shed whenever a subject cannot be followed for lack of room.
func New(shed func()) *Detector {
	return &Detector{fields: bounded.NewTable(maxFields, shed, func(*fieldMemory) {}), families: newFamilies()}
}

// Detect returns what an operation repeats. The repeats of one subject stand together, in the detectors'
// order. They are good until the next call.
func (d *Detector) Detect(op *operation.Operation, link cause.Link) []Repeat {
	d.subjects, d.repeats = d.subjects[:0], d.repeats[:0]
	d.families.follow(op)
	whole := Subject{Operation: op, Link: link, Group: bounded.Mix(op.ResourceKey, bounded.Hash(op.By.Controller())), EndsWith: op.NameKey}
	switch {
	case op.Verb == operation.Delete:
		d.fields.Forget(op.NameKey, op.Time)
	case op.Verb == operation.Create:
		d.subjects = append(d.subjects, d.families.join(whole))
	case len(op.Fields) == 0:
		// By name, as an audit log gives the uid with some requests only.
		whole.Key = bounded.Mix(bounded.Mix(op.NameKey, uint64(op.Verb)), bounded.Hash(op.By.Controller()))
		d.subjects = append(d.subjects, whole)
	}
	for i := range op.Fields {
		if s, ok := d.field(whole, &op.Fields[i]); ok {
			d.subjects = append(d.subjects, s)
		}
	}
	for i := range d.subjects {
		for _, each := range detectors {
			if each.detect(&d.subjects[i]) {
				d.repeats = append(d.repeats, Repeat{&d.subjects[i], each.pattern})
			}
		}
	}
	return d.repeats
}

// Owner notes what an object asks for, when it is first listed.
func (d *Detector) Owner(key uint64, demand operation.Demand) { d.families.ask(key, demand) }
