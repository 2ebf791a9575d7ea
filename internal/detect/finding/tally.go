package finding

import (
	"cmp"
	"slices"
)

const maxTallied = 16

// tally finds the most frequent of any number of things, in bounded room: when it is full, a new key lowers every count by one (Misra-Gries).
type tally[T any] []tallied[T]

type tallied[T any] struct {
	key   uint64
	count int
	value T
}

// add counts a key. It returns a place for its value if the key is new and there is room, and nil otherwise.
func (t *tally[T]) add(key uint64, count int) *T {
	if known := t.find(key); known != nil {
		known.count += count
		return nil
	}
	if len(*t) < maxTallied {
		*t = append(*t, tallied[T]{key: key, count: count})
		return &(*t)[len(*t)-1].value
	}
	for i := range *t {
		(*t)[i].count--
	}
	*t = slices.DeleteFunc(*t, func(known tallied[T]) bool { return known.count == 0 })
	return nil
}

func (t tally[T]) find(key uint64) *tallied[T] {
	for i := range t {
		if t[i].key == key {
			return &t[i]
		}
	}
	return nil
}

func (t tally[T]) plus(other tally[T]) tally[T] {
	sum := slices.Clone(t)
	for _, item := range other {
		if value := sum.add(item.key, item.count); value != nil {
			*value = item.value
		}
	}
	return sum
}

// top returns at most limit values, most frequent first. It leaves out those that are rare beside the first, or counted under least.
func (t tally[T]) top(limit, least int) []T {
	sorted := slices.SortedStableFunc(slices.Values(t), func(a, b tallied[T]) int { return cmp.Compare(b.count, a.count) })
	values := []T{}
	for _, item := range sorted[:min(len(sorted), limit)] {
		if 4*item.count >= sorted[0].count && item.count >= least {
			values = append(values, item.value)
		}
	}
	return values
}
