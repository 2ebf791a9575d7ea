// Package bounded has containers whose size does not depend on how much is put in them.
package bounded

import (
	"iter"
	"slices"
)

// shares is how many groups can each hold a part of a Fair without counting as large.
const shares = 16

// Fair is a cache that, when full, evicts from its largest group, so that one
// busy group cannot displace the rest. While no group is large, the least recently
// used entry goes. Keys and groups are hashes. It is not safe for concurrent use.
type Fair[V any] struct {
	capacity int
	entries  map[uint64]*entry[V]
	groups   map[uint64]*queue[V]
	large    []*queue[V]
	all      queue[V]
}

// An entry is in two queues at once.
const (
	overall = iota
	inGroup
)

type entry[V any] struct {
	key   uint64
	value V
	group *queue[V]
	links [2]struct{ older, newer *entry[V] }
}

type queue[V any] struct {
	id             uint64
	size           int
	oldest, newest *entry[V]
}

// NewFair returns a cache of at most capacity entries.
func NewFair[V any](capacity int) *Fair[V] {
	return &Fair[V]{capacity: capacity, entries: map[uint64]*entry[V]{}, groups: map[uint64]*queue[V]{}}
}

// Len counts the entries.
func (f *Fair[V]) Len() int { return len(f.entries) }

// Get returns a value and marks it as used.
func (f *Fair[V]) Get(key uint64) (value V, ok bool) {
	e, ok := f.entries[key]
	if !ok {
		return value, false
	}
	f.all.unlink(e, overall)
	f.all.push(e, overall)
	e.group.unlink(e, inGroup)
	e.group.push(e, inGroup)
	return e.value, true
}

// Add stores a value, and returns the one that was evicted, if any was.
func (f *Fair[V]) Add(group, key uint64, value V) (evicted V, didEvict bool) {
	f.Remove(key)
	if victim := f.victim(); victim != nil {
		evicted = victim.value
		didEvict = true
		f.Remove(victim.key)
	}
	q := f.groups[group]
	if q == nil {
		q = &queue[V]{id: group}
		f.groups[group] = q
	}
	e := &entry[V]{key: key, value: value, group: q}
	f.entries[key] = e
	f.all.push(e, overall)
	q.push(e, inGroup)
	if q.size == f.capacity/shares+1 {
		f.large = append(f.large, q)
	}
	return evicted, didEvict
}

// Displaced returns the value that Add would evict, if it is of the given group itself.
func (f *Fair[V]) Displaced(group uint64) (value V, ok bool) {
	if victim := f.victim(); victim != nil && victim.group.id == group {
		return victim.value, true
	}
	return value, false
}

// Remove drops a key, if it is there.
func (f *Fair[V]) Remove(key uint64) {
	e, ok := f.entries[key]
	if !ok {
		return
	}
	delete(f.entries, key)
	f.all.unlink(e, overall)
	q := e.group
	q.unlink(e, inGroup)
	if q.size == f.capacity/shares {
		f.large = slices.DeleteFunc(f.large, func(other *queue[V]) bool { return other == q })
	}
	if q.size == 0 {
		delete(f.groups, q.id)
	}
}

// RemoveFunc drops the values for which drop is true.
func (f *Fair[V]) RemoveFunc(drop func(V) bool) {
	for key, e := range f.entries {
		if drop(e.value) {
			f.Remove(key)
		}
	}
}

// Newest yields the values, most recently used first. The one just yielded may be removed.
func (f *Fair[V]) Newest() iter.Seq[V] {
	return func(yield func(V) bool) {
		for e := f.all.newest; e != nil; {
			next := e.links[overall].older
			if !yield(e.value) {
				return
			}
			e = next
		}
	}
}

func (f *Fair[V]) victim() *entry[V] {
	switch {
	case len(f.entries) < f.capacity:
		return nil
	case len(f.large) == 0:
		return f.all.oldest
	default:
		return slices.MaxFunc(f.large, func(a, b *queue[V]) int { return a.size - b.size }).oldest
	}
}

func (q *queue[V]) push(e *entry[V], which int) {
	e.links[which].older = q.newest
	e.links[which].newer = nil
	if q.newest == nil {
		q.oldest = e
	} else {
		q.newest.links[which].newer = e
	}
	q.newest = e
	q.size++
}

func (q *queue[V]) unlink(e *entry[V], which int) {
	older := e.links[which].older
	newer := e.links[which].newer
	if older == nil {
		q.oldest = newer
	} else {
		older.links[which].newer = newer
	}
	if newer == nil {
		q.newest = older
	} else {
		newer.links[which].older = older
	}
	q.size--
}
