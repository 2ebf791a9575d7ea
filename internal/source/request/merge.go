package request

import (
	"slices"
	"strings"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/words"
)

// merger applies a merge patch, a strategic merge patch or an apply to the object that it left unchanged.
// It needs no schema: as the write was dropped, each item of a list in the patch is already in the object, and the closest one is it.
type merger struct {
	// mergesLists is false for a merge patch, whose lists replace those in the object.
	mergesLists bool
	// skipsZeros ignores null, 0, false and "", which a Go struct sends for the fields that nobody has set.
	skipsZeros bool
}

func (m merger) merge(stored, patch rawjson.Value) string {
	switch {
	case !patch.Exists(), m.skipsZeros && patch.IsZero():
		return stored.Raw()
	case patch.Kind() == rawjson.Null:
		return ""
	case patch.Kind() == rawjson.Object:
		return m.mergeObjects(stored, patch)
	case patch.Kind() == rawjson.Array && stored.Kind() == rawjson.Array && m.mergesLists:
		return m.mergeLists(stored, patch)
	default:
		return patch.Raw()
	}
}

func (m merger) mergeObjects(stored, patch rawjson.Value) string {
	if stored.Kind() != rawjson.Object {
		stored = rawjson.Value{}
	}
	var object objectBuilder
	for old, member := range rawjson.Pairs(stored, patch) {
		key := keyOf(old, member)
		if isDirective(key) {
			member = old
		}
		object.add(key, m.merge(old, member))
	}
	if m.skipsZeros && len(object.members) == 0 {
		return stored.Raw()
	}
	return object.String()
}

// isDirective reports whether a key may steer a strategic merge, as $patch and $setElementOrder/env do.
func isDirective(key string) bool { return strings.HasPrefix(key, "$") }

func (m merger) mergeLists(stored, patch rawjson.Value) string {
	list := newStoredList(stored)
	merged := make([]string, len(list.items))
	for i, item := range list.items {
		merged[i] = item.Raw()
	}
	for position, item := range patch.List() {
		if item.Get("$patch").Exists() {
			continue
		}
		i := list.closest(item, position)
		if i < 0 {
			merged = append(merged, item.Raw())
			continue
		}
		merged[i] = m.merge(list.items[i], item)
		list.items[i] = rawjson.Value{}
	}
	return "[" + strings.Join(slices.DeleteFunc(merged, func(item string) bool { return item == "" }), ",") + "]"
}

// trait is what a list item may have in common with another: one member or, without a key, its whole text.
type trait struct{ key, value string }

func traitsOf(item rawjson.Value) []trait {
	traits := []trait{{value: item.Raw()}}
	if item.Kind() == rawjson.Object {
		for member := range item.Children() {
			traits = append(traits, trait{member.Key(), member.Raw()})
		}
	}
	return traits
}

// storedList finds the item that an item of a patch stands for.
type storedList struct {
	// items has the zero Value in place of each that has been found.
	items []rawjson.Value
	// having holds the indexes of the items with each trait.
	having map[trait][]int
}

func newStoredList(list rawjson.Value) storedList {
	l := storedList{items: list.List(), having: map[trait][]int{}}
	for i, item := range l.items {
		for _, t := range traitsOf(item) {
			l.having[t] = append(l.having[t], i)
		}
	}
	return l
}

// closest returns the index of the stored item that has most in common with an item of a patch.
// The one at the item's own position wins a tie. It returns -1 if there is neither.
func (l storedList) closest(item rawjson.Value, position int) int {
	traits := traitsOf(item)
	best := -1
	bestScore := 0
	if position < len(l.items) && l.items[position].Exists() {
		best = position
		bestScore = l.shared(position, traits)
	}
	if best >= 0 && l.items[best].Raw() == item.Raw() {
		return best
	}
	for _, i := range l.candidates(traits) {
		if score := l.shared(i, traits); l.items[i].Exists() && score > bestScore {
			best = i
			bestScore = score
		}
	}
	return best
}

// candidates returns, in order, the items that have one of the rarer traits. To try every item would take quadratic time.
func (l storedList) candidates(traits []trait) (indexes []int) {
	const rare = 32
	rarest := len(l.items)
	for _, t := range traits {
		if sharing := len(l.having[t]); sharing > 0 {
			rarest = min(rarest, sharing)
		}
	}
	for _, t := range traits {
		if len(l.having[t]) <= max(rare, rarest) {
			indexes = append(indexes, l.having[t]...)
		}
	}
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

// shared counts the traits that a stored item has.
func (l storedList) shared(index int, traits []trait) (count int) {
	for _, t := range traits {
		if _, has := slices.BinarySearch(l.having[t], index); has {
			count++
		}
	}
	return count
}

// keyOf returns the key of a pair of members, one of which may be absent.
func keyOf(a, b rawjson.Value) string {
	if a.Exists() {
		return a.Key()
	}
	return b.Key()
}

// objectBuilder writes a JSON object.
type objectBuilder struct{ members []string }

// add leaves out a member whose value is "", which is the text of an absent one.
func (b *objectBuilder) add(key, value string) {
	if value != "" {
		b.members = append(b.members, words.QuoteJSON(key)+":"+value)
	}
}

func (b *objectBuilder) String() string { return "{" + strings.Join(b.members, ",") + "}" }
