package churntest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// bookkeeping moves with any write. The items of a list lack the first two.
var bookkeeping = []string{"apiVersion", "kind", "metadata.resourceVersion", "metadata.generation", "metadata.managedFields"}

var plainKey = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

// changedFields returns nothing unless both versions are known. The API server writes equal values in equal bytes.
func changedFields(before, after json.RawMessage) []string {
	if before == nil || after == nil {
		return nil
	}
	return compare("", before, after)
}

func compare(path string, before, after json.RawMessage) (paths []string) {
	if bytes.Equal(before, after) || slices.Contains(bookkeeping, path) {
		return nil
	}
	var was, is map[string]json.RawMessage
	if json.Unmarshal(before, &was) == nil && json.Unmarshal(after, &is) == nil && was != nil && is != nil {
		return compareMembers(path, was, is)
	}
	var had, has []json.RawMessage
	if json.Unmarshal(before, &had) != nil || json.Unmarshal(after, &has) != nil || len(had) != len(has) || len(had) == 0 {
		return []string{path}
	}
	if slices.Equal(sorted(had), sorted(has)) {
		return []string{path + " (its order)"}
	}
	for i := range had {
		paths = append(paths, compare(fmt.Sprintf("%s[%d]", path, i), had[i], has[i])...)
	}
	return paths
}

func compareMembers(path string, was, is map[string]json.RawMessage) (paths []string) {
	for key := range was {
		if _, stays := is[key]; !stays {
			is[key] = nil
		}
	}
	for key, value := range is {
		member := fmt.Sprintf("%s[%q]", path, key)
		if plainKey.MatchString(key) {
			member = strings.TrimPrefix(path+"."+key, ".")
		}
		paths = append(paths, compare(member, was[key], value)...)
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
