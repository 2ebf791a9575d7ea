package request

import (
	"slices"
	"time"

	"churn-exporter/internal/model"
	"churn-exporter/internal/source/request/latest"
)

// BufferOptions bound a Buffer.
type BufferOptions struct {
	// Past MaxEntries or MaxBytes, the oldest entries are released early.
	MaxEntries, MaxBytes int
	// GroupWithin is how far apart in time the entries of one version may lie, and still be released as one group.
	GroupWithin time.Duration
}

// Buffer is a reorder buffer. It releases values in order of time, except that each object's versions go in order of
// resourceVersion, because the response to a write can arrive after that of a later one. It is not safe for concurrent use.
type Buffer[T any] struct {
	opts    BufferOptions
	release func(group []T)

	byTime []*entry[T]
	// byObject holds the entries that have a version, in order of version and then of time.
	byObject map[string][]*entry[T]
	bytes    int
	group    []T
}

type entry[T any] struct {
	value  T
	time   time.Time
	object string
	// version is zero for an entry that is ordered by time alone.
	version uint64
	// bytes is the size when the entry was added. The value may change before it leaves.
	bytes    int
	released bool
}

// NewBuffer returns a Buffer that calls release with each group of values about one version of one object, oldest first.
// release may reorder the group, but must neither keep it nor add to the Buffer.
func NewBuffer[T any](opts BufferOptions, release func(group []T)) *Buffer[T] {
	return &Buffer[T]{opts: opts, release: release, byObject: map[string][]*entry[T]{}}
}

// Add holds a value of so many bytes, which is ordered by the time, object and resourceVersion of e.
func (b *Buffer[T]) Add(e model.Event, value T, bytes int) {
	added := &entry[T]{
		value:   value,
		time:    e.Time,
		version: model.VersionNumber(e.ResourceVersion),
		bytes:   bytes,
	}
	b.bytes += added.bytes
	b.byTime = insertSorted(b.byTime, added, isLater)
	if added.version != 0 {
		added.object = latest.Key(e.Object)
		b.byObject[added.object] = insertSorted(b.byObject[added.object], added, isNewer)
	}
	for len(b.byTime) > b.opts.MaxEntries || b.bytes > b.opts.MaxBytes {
		b.releaseOldest()
	}
}

func isLater[T any](a, b *entry[T]) bool { return a.time.After(b.time) }

func isNewer[T any](a, b *entry[T]) bool {
	if a.version == b.version {
		return isLater(a, b)
	}
	return a.version > b.version
}

// insertSorted searches from the end, where nearly every entry belongs.
func insertSorted[T any](list []*entry[T], added *entry[T], comesAfter func(a, b *entry[T]) bool) []*entry[T] {
	at := len(list)
	for at > 0 && comesAfter(list[at-1], added) {
		at--
	}
	return slices.Insert(list, at, added)
}

// ReleaseBefore releases the entries that are older than a time.
func (b *Buffer[T]) ReleaseBefore(t time.Time) {
	for len(b.byTime) > 0 && b.byTime[0].time.Before(t) {
		b.releaseOldest()
	}
}

// Flush releases every entry. More may be added afterwards.
func (b *Buffer[T]) Flush() {
	for len(b.byTime) > 0 {
		b.releaseOldest()
	}
}

// releaseOldest releases the oldest entry, after any entries with earlier versions of its object.
func (b *Buffer[T]) releaseOldest() {
	oldest := b.byTime[0]
	b.byTime[0] = nil
	b.byTime = b.byTime[1:]
	if oldest.version == 0 {
		b.releaseGroup([]*entry[T]{oldest})
		return
	}
	waiting := b.byObject[oldest.object]
	for !oldest.released {
		size := b.firstGroupSize(waiting)
		b.releaseGroup(waiting[:size])
		waiting = waiting[size:]
	}
	if len(waiting) == 0 {
		delete(b.byObject, oldest.object)
	} else {
		b.byObject[oldest.object] = waiting
	}
}

func (b *Buffer[T]) firstGroupSize(entries []*entry[T]) int {
	first := entries[0]
	for i, e := range entries {
		if e.version != first.version || e.time.Sub(first.time) > b.opts.GroupWithin {
			return i
		}
	}
	return len(entries)
}

func (b *Buffer[T]) releaseGroup(entries []*entry[T]) {
	b.group = b.group[:0]
	for _, e := range entries {
		b.group = append(b.group, e.value)
		b.bytes -= e.bytes
		// The entry may stay in byTime for a while, and must not keep its value alive.
		e.value = *new(T)
		e.released = true
	}
	b.release(b.group)
	clear(b.group)
	clear(entries)
}
