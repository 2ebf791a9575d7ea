package fieldpath

import (
	"slices"
	"strings"

	"churn-exporter/internal/lib/rawjson"
)

// usualKeys name an item better than any other member that happens to be unique.
var usualKeys = []string{"name", "type", "key", "mountPath", "containerPort", "port", "ip", "address"}

// ItemLabels names the items of two JSON lists. It is false unless they hold the same labels in another order.
// An item goes by one member that tells all of them apart, or else by the members in which they differ.
func ItemLabels(before, after string) (was, is []string, ok bool) {
	oldItems := parseList(before)
	newItems := parseList(after)
	varying := varyingMembers(oldItems)
	for _, key := range slices.Concat(usualKeys, varying) {
		byMember := func(item rawjson.Value) string {
			if slices.Contains(usualKeys, key) {
				return textOf(item.Get(key))
			}
			return formatMembers(item, key)
		}
		was = labels(oldItems, byMember)
		if !isDistinct(was) {
			continue
		}
		is = labels(newItems, byMember)
		if isReordered(was, is) {
			return was, is, true
		}
	}
	byContent := func(item rawjson.Value) string {
		if item.Kind() == rawjson.Object && varying != nil {
			return formatMembers(item, varying...)
		}
		return textOf(item)
	}
	was = labels(oldItems, byContent)
	is = labels(newItems, byContent)
	return was, is, isReordered(was, is)
}

// parseList returns no items for anything but a JSON list.
func parseList(text string) []rawjson.Value {
	list, err := rawjson.Parse(text)
	if err != nil || list.Kind() != rawjson.Array {
		return nil
	}
	return list.List()
}

func textOf(v rawjson.Value) string {
	if v.IsComposite() {
		return v.Raw()
	}
	return v.Text()
}

func labels(items []rawjson.Value, label func(rawjson.Value) string) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = label(item)
	}
	return all
}

// varyingMembers returns the first few members that are not the same in all items.
func varyingMembers(items []rawjson.Value) []string {
	const most = 8
	var names []string
	for _, item := range items {
		if item.Kind() != rawjson.Object {
			return nil
		}
		for member := range item.Children() {
			name := member.Key()
			if len(names) == most || slices.Contains(names, name) {
				continue
			}
			inFirst := items[0].Get(name).Raw()
			inLast := items[len(items)-1].Get(name).Raw()
			if member.Raw() != inFirst || member.Raw() != inLast {
				names = append(names, name)
			}
		}
	}
	return names
}

// formatMembers gives "kind=Role name=api". A list inside the item is sorted, as it may have been reordered too.
func formatMembers(item rawjson.Value, members ...string) string {
	var parts []string
	for _, name := range members {
		switch value := item.Get(name); {
		case value.Kind() == rawjson.Array:
			inner := labels(value.List(), textOf)
			slices.Sort(inner)
			parts = append(parts, name+"=["+strings.Join(inner, " ")+"]")
		case value.Exists():
			parts = append(parts, name+"="+textOf(value))
		}
	}
	return strings.Join(parts, " ")
}

func isDistinct(labels []string) bool {
	distinct := slices.Compact(slices.Sorted(slices.Values(labels)))
	return len(distinct) == len(labels) && !slices.Contains(distinct, "")
}

func isReordered(was, is []string) bool {
	return !slices.Equal(was, is) && slices.Equal(slices.Sorted(slices.Values(was)), slices.Sorted(slices.Values(is)))
}
