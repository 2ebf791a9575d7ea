package model

import (
	"cmp"
	"slices"
	"time"
)

// ActivitySteps is how many steps an Activity has.
const ActivitySteps = 120

// Tally counts writes.
type Tally struct {
	// ByClass follows the order of Classes.
	ByClass [4]int
	// Wasted counts the writes for which Write.IsWaste holds.
	Wasted int
	// Dropped counts the no-ops that the API server did not store.
	Dropped int
	// WastedBytes is the size of the wasted writes that were stored.
	WastedBytes int
	// Superseded counts the versions that stored writes and deletions have left for compaction.
	Superseded Amount
}

// TallyOf counts one write.
func TallyOf(w *Write) Tally {
	var t Tally
	classes := Classes()
	t.ByClass[slices.Index(classes[:], w.Class)] = 1
	if w.IsWaste() {
		t.Wasted = 1
		t.WastedBytes = w.Bytes
	}
	if w.Cause == Identical {
		t.Dropped = 1
	} else {
		t.Superseded = Amount{Count: 1, Bytes: w.Bytes}
	}
	return t
}

// CompareWriters orders two controllers by their wasted writes, and then by all their writes.
// Unknown comes last if it wasted none: every Pod's binding is such a write, and there is nothing to act on.
func CompareWriters(a string, ofA Tally, b string, ofB Tally) int {
	weight := func(controller string, t Tally) int {
		if controller == Unknown && t.Wasted == 0 {
			return 0
		}
		return t.Writes()
	}
	return cmp.Or(ofB.Wasted-ofA.Wasted, weight(b, ofB)-weight(a, ofA))
}

// Writes counts all classes.
func (t Tally) Writes() int { return t.ByClass[0] + t.ByClass[1] + t.ByClass[2] + t.ByClass[3] }

// Add adds another tally to this one.
func (t *Tally) Add(other Tally) {
	for i, n := range other.ByClass {
		t.ByClass[i] += n
	}
	t.Wasted += other.Wasted
	t.Dropped += other.Dropped
	t.WastedBytes += other.WastedBytes
	t.Superseded = t.Superseded.Plus(other.Superseded)
}

// Series counts writes in steps of equal length. The last step is the one still running.
type Series struct {
	Total Tally
	Steps [ActivitySteps]Tally
}

// Activity counts the writes of a period, in total and by controller.
type Activity struct {
	// Start is when the first step began.
	Start time.Time
	// Step is the length of each step.
	Step time.Duration
	Series
	// Controllers is sorted by CompareWriters, and holds at most the limit asked for.
	Controllers []ControllerActivity
	// MoreControllers counts those past the limit.
	MoreControllers int
}

// ControllerActivity is one program's part of an Activity.
type ControllerActivity struct {
	Identity Identity
	Series
}

// Target is the part of an Activity that was written to one resource in one namespace.
type Target struct {
	Group, Resource, Namespace string
	Tally
}

// Deletion says when an object was deleted.
type Deletion struct {
	Time time.Time
	UID  string
}
