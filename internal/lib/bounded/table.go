package bounded

import (
	"math/rand/v2"
	"time"
)

// Table holds rows of data about objects, each of which starts as a zero V. When it is full,
// it evicts from the largest group. It is not safe for concurrent use.
type Table[V any] struct {
	rows   *Fair[*row[V]]
	random *rand.Rand
	// deleted holds the objects whose rows are yet to be dropped.
	deleted map[uint64]time.Time
	evicted func(*V, time.Time)
	dropped func(*V)
}

type row[V any] struct {
	value  V
	object uint64
	used   time.Time
}

// NewTable calls evicted with each row that makes room for another, and dropped with each row that leaves for any reason.
func NewTable[V any](capacity int, evicted func(value *V, now time.Time), dropped func(*V)) *Table[V] {
	return &Table[V]{
		rows: NewFair[*row[V]](capacity), deleted: map[uint64]time.Time{}, evicted: evicted, dropped: dropped,
		// Seeded, so that one recording always gives one result.
		random: rand.New(rand.NewPCG(1, 2)),
	}
}

// Row returns the row of a key, or nil if there is no room for it. The row ends when its object is forgotten.
func (t *Table[V]) Row(group, key, object uint64, now time.Time) *V {
	r, found := t.rows.Get(key)
	if !found {
		if displaced, full := t.rows.Displaced(group); full && !t.admits(now, displaced) {
			return nil
		}
		r = &row[V]{object: object}
		if evicted, full := t.rows.Add(group, key, r); full {
			t.evicted(&evicted.value, now)
			t.dropped(&evicted.value)
		}
	}
	r.used = now
	return &r.value
}

// Peek returns the row of a key if there is one, or nil.
func (t *Table[V]) Peek(key uint64) *V {
	if r, found := t.rows.Get(key); found {
		return &r.value
	}
	return nil
}

// admits decides whether a new row may evict one of its own group. In a storm on more objects than
// there is room for, admitting every row would evict each just before its next write, and no loop would be seen.
func (t *Table[V]) admits(now time.Time, displaced *row[V]) bool {
	const fresh, oneIn = 3 * time.Minute, 16
	return now.Sub(displaced.used) > fresh || t.random.IntN(oneIn) == 0
}

// Forget drops an object's rows, some time later: finding them takes a walk over all rows, which many deletions share.
func (t *Table[V]) Forget(object uint64, now time.Time) {
	const deletionsPerWalk = 256
	t.deleted[object] = now
	if len(t.deleted) < deletionsPerWalk {
		return
	}
	t.rows.RemoveFunc(func(r *row[V]) bool {
		at, isDeleted := t.deleted[r.object]
		// A later use is by a new object of the same name.
		if !isDeleted || r.used.After(at) {
			return false
		}
		t.dropped(&r.value)
		return true
	})
	clear(t.deleted)
}
