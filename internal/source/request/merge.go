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
	candidates := stored.List()
	merged := make([]string, len(candidates))
	for i, item := range candidates {
		merged[i] = item.Raw()
	}
	for position, item := range patch.List() {
		if item.Get("$patch").Exists() {
			continue
		}
		i := closestItem(candidates, item, position)
		if i < 0 {
			merged = append(merged, item.Raw())
			continue
		}
		merged[i] = m.merge(candidates[i], item)
		candidates[i] = rawjson.Value{}
	}
	return "[" + strings.Join(slices.DeleteFunc(merged, func(item string) bool { return item == "" }), ",") + "]"
}

// closestItem returns the index of the candidate that has most in common with an item of a patch.
// The one at the item's own position wins a tie. It returns -1 if there is neither.
func closestItem(candidates []rawjson.Value, item rawjson.Value, position int) int {
	best := -1
	bestScore := 0
	if position < len(candidates) && candidates[position].Exists() {
		best = position
		bestScore = similarity(candidates[position], item)
	}
	for i, candidate := range candidates {
		if bestScore >= max(1, item.Len()) {
			break
		}
		if score := similarity(candidate, item); score > bestScore {
			best = i
			bestScore = score
		}
	}
	return best
}

// similarity counts the equal members of two objects. For other values it is 1 if they are equal.
func similarity(stored, item rawjson.Value) (score int) {
	if item.Kind() != rawjson.Object {
		if stored.Raw() == item.Raw() {
			return max(1, item.Len())
		}
		return 0
	}
	for member := range item.Children() {
		if stored.Get(member.Key()).Raw() == member.Raw() {
			score++
		}
	}
	return score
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
