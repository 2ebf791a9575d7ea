package churntest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// bookkeeping lists the paths that are never reported. The metadata changes with every write,
// and the items of a list have no apiVersion or kind.
var bookkeeping = []string{"apiVersion", "kind", "metadata.resourceVersion", "metadata.generation", "metadata.managedFields"}

var plainKey = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

// changedFields returns the paths at which two versions differ, or nil if either is unknown.
// It compares bytes, because the API server always encodes equal values in the same way.
func changedFields(before, after json.RawMessage) []string {
	if before == nil || after == nil {
		return nil
	}
	return compare("", before, after)
}

func compare(path string, before, after json.RawMessage) []string {
	if bytes.Equal(before, after) || slices.Contains(bookkeeping, path) {
		return nil
	}
	oldMembers := membersOf(before)
	newMembers := membersOf(after)
	if oldMembers != nil && newMembers != nil {
		return compareMembers(path, oldMembers, newMembers)
	}
	oldItems := itemsOf(before)
	newItems := itemsOf(after)
	if len(oldItems) > 0 && len(oldItems) == len(newItems) {
		return compareItems(path, oldItems, newItems)
	}
	return []string{path}
}

// membersOf returns nil for a value that is not an object.
func membersOf(value json.RawMessage) (members map[string]json.RawMessage) {
	_ = json.Unmarshal(value, &members)
	return members
}

// itemsOf returns nil for a value that is not a list.
func itemsOf(value json.RawMessage) (items []json.RawMessage) {
	_ = json.Unmarshal(value, &items)
	return items
}

func compareItems(path string, before, after []json.RawMessage) (paths []string) {
	if slices.Equal(sorted(before), sorted(after)) {
		return []string{path + " (its order)"}
	}
	for i := range before {
		paths = append(paths, compare(fmt.Sprintf("%s[%d]", path, i), before[i], after[i])...)
	}
	return paths
}

func compareMembers(path string, before, after map[string]json.RawMessage) (paths []string) {
	// With the removed keys added, one loop visits them all.
	for key := range before {
		if _, isKept := after[key]; !isKept {
			after[key] = nil
		}
	}
	for key, value := range after {
		member := fmt.Sprintf("%s[%q]", path, key)
		if plainKey.MatchString(key) {
			member = strings.TrimPrefix(path+"."+key, ".")
		}
		paths = append(paths, compare(member, before[key], value)...)
	}
	slices.Sort(paths)
	return paths
}

func sorted(items []json.RawMessage) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	slices.Sort(texts)
	return texts
}
