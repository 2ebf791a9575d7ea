package proof

import (
	"slices"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/lib/bounded"
	"churn-exporter/internal/lib/rawjson"
)

// A party that writes ever new keys must crowd out only its own fields.
const (
	maxFieldsOfParty  = 32
	maxFieldsOfObject = 96
)

// writeLog holds each party's last write to each of an object's recently written fields, oldest first.
type writeLog []fieldWrite

type fieldWrite struct {
	key uint64
	// old and new are hashes, and zero where the field is absent.
	old, new uint32
	by       operation.Party
	// at is in Unix nanoseconds: a third the size of a time.Time.
	at int64
	// gap is the time since the write before, or zero if none was seen.
	gap time.Duration

	// undoes is true if it takes back another party's write, and isCertain if healthy work would not.
	undoes, isCertain bool
	// isDefended is true if the field, when it was last removed, was soon put back.
	isDefended        bool
	isUntracedRemoval bool
	// turns counts how often in a row two parties have added and removed a collection's entries.
	turns uint8
}

func newFieldWrite(op *operation.Operation, f *operation.Field) fieldWrite {
	return fieldWrite{
		key: f.Key(), old: valueHash(f, f.Old), new: valueHash(f, f.New), by: op.By, at: op.Time.UnixNano(),
		isUntracedRemoval: op.By.IsUnknown() && f.Goes(),
	}
}

func valueHash(f *operation.Field, value rawjson.Value) uint32 {
	switch {
	case !value.Exists():
		return 0
	case f.IsMembership():
		// The same item may come back with new times in it.
		return 1
	default:
		return uint32(bounded.Hash(value.Raw()))
	}
}

func (log writeLog) latest(key uint64) *fieldWrite {
	for i := range slices.Backward(log) {
		if log[i].key == key {
			return &log[i]
		}
	}
	return nil
}

func (log writeLog) latestBy(key uint64, by operation.Party) *fieldWrite {
	for i := range slices.Backward(log) {
		if log[i].key == key && log[i].by.Is(by) {
			return &log[i]
		}
	}
	return nil
}

// isNewValue reports whether a field takes a value other than the one that it had before its last write.
func (log writeLog) isNewValue(f operation.Field) bool {
	if !f.IsChange() {
		return false
	}
	previous := log.latest(f.Key())
	return previous == nil || previous.old != valueHash(&f, f.New)
}

// add replaces the party's last write to the field or, if there is no room, its oldest to any.
func (log *writeLog) add(this fieldWrite) {
	replaced := slices.IndexFunc(*log, func(w fieldWrite) bool { return w.key == this.key && w.by.Is(this.by) })
	if replaced < 0 && log.countBy(this.by) >= maxFieldsOfParty {
		replaced = slices.IndexFunc(*log, func(w fieldWrite) bool { return w.by == this.by })
	}
	if replaced >= 0 {
		*log = slices.Delete(*log, replaced, replaced+1)
	}
	*log = bounded.Append(*log, this, maxFieldsOfObject)
}

func (log writeLog) countBy(by operation.Party) (count int) {
	for i := range log {
		if log[i].by == by {
			count++
		}
	}
	return count
}

// hasOperatorsField reports whether one of an update's fields was last written by a named party that is not Kubernetes.
func (log writeLog) hasOperatorsField(op *operation.Operation) bool {
	return len(log) > 0 && slices.ContainsFunc(op.Fields, func(f operation.Field) bool {
		previous := log.latest(f.Key())
		return previous != nil && !previous.by.IsControlPlane() && !previous.by.IsUnknown()
	})
}
