// Package classify compares two versions of an object. It does no I/O and keeps no state.
//
// Bookkeeping is set aside: resourceVersion, generation, managedFields, and a
// DaemonSet's template generation. Each other difference takes the first rule that fits:
//
//  1. Null, [] and absent are equivalent; under status, so are {} and "". In a custom
//     resource, outside status and metadata, that is real all the same.
//  2. Objects are compared member by member.
//  3. List items are paired by key, then by content, then by position, and each pair
//     is compared. An item with no partner is a change, as are those that leave and
//     join a list that slides along. If all have partners and stand in a new order,
//     that is a reorder: a no-op where order is known to mean nothing, and real elsewhere.
//  4. A field named observedGeneration is a generation-ack.
//  5. Two formats of one quantity, duration or timestamp are equivalent.
//  6. A timestamp that became another, as a value, in text, or as an epoch number
//     under a key that says time, is a timestamp; on a known heartbeat, a heartbeat.
//     Outside status, it is real where it may be an instruction: if it does not keep step
//     with the clock, in a custom resource outside metadata, or in an annotation whose name
//     asks for something. As part of an image, a name or a URL, it is a change.
//  7. Strings that both hold JSON, or both YAML, are compared as documents by these
//     rules, except the first. If nothing differs, they are equivalent.
//  8. Text with the same lines or comma-separated items in a new order is a reorder.
//  9. Text that differs only in request ids, trace ids, attempt numbers and timestamps is volatile.
//  10. Anything else is a change.
//
// The cause says what differs, and the class whether that is known to mean nothing.
// What would be real is metadata-only under the top-level metadata. The write takes
// the highest class among its differences, and within it the most severe cause.
//
// Calling a real change wasted is the worst error, so every doubt ends at rule 10.
package classify

import (
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// Classification is the class and the cause of one difference, or of a whole write.
type Classification struct {
	Class model.Class
	Cause model.Cause
}

// Change is one difference. Its values live as long as the compared documents.
type Change struct {
	Classification
	Path     fieldpath.Path
	Old, New rawjson.Value
	// OldList and NewList are set for an item that joined or left a list.
	OldList, NewList rawjson.Value
	// Keys is set for a reordered list whose items have keys.
	Keys []string
	// ListOrder is true when only the order of the list at Path differs.
	ListOrder bool
}

// IsMembership reports whether the change is an item joining or leaving a list.
func (c Change) IsMembership() bool { return c.OldList.Exists() || c.NewList.Exists() }

// Result describes a write.
type Result struct {
	Classification
	// Changes always holds a difference with the write's own classification, if there is one.
	Changes []Change
	// Omitted counts the differences past MaxChanges. They were judged all the same.
	Omitted int
	// Rollout is true when the write touches a pod template whose pods will be replaced.
	Rollout bool
	// StatusOnly is true when every difference lies under status.
	StatusOnly bool
}

// MaxChanges is about as many differences as a Result lists.
const MaxChanges = 64

// Compare classifies the write that turned before into after.
func Compare(object model.Object, before, after fieldpath.Version) Result {
	return new(Comparer).Compare(object, before, after)
}

// Comparer uses the same memory for each write. It is for one goroutine at a time.
type Comparer struct{ differ differ }

// Compare is like the function, but invalidates the previous Result.
func (c *Comparer) Compare(object model.Object, before, after fieldpath.Version) Result {
	d := &c.differ
	*d = differ{
		object: object,
		before: before,
		after:  after,
		path:   d.path[:0],
		steps:  d.steps[:0],
		result: Result{Classification: bookkeeping, StatusOnly: true, Changes: d.result.Changes[:0]},
	}
	d.members(before.Object, after.Object)
	d.result.Rollout = d.touchedTemplate && replacesPods(object, before.Object, after.Object)
	return d.result
}

// Release invalidates the last Result, and drops the objects' text, which a Comparer that waits in a pool would keep alive.
func (c *Comparer) Release() {
	d := &c.differ
	clear(d.steps)
	clear(d.path[:cap(d.path)])
	clear(d.result.Changes)
	d.before = fieldpath.Version{}
	d.after = fieldpath.Version{}
}
