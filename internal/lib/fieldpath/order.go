package fieldpath

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// usualKeys name an item better than any other member that happens to be unique.
var usualKeys = []string{"name", "type", "key", "mountPath", "containerPort", "port", "ip", "address"}

// ItemLabels names the items of two JSON lists. It is false unless they hold the same labels in another order.
// An item goes by one member that tells all of them apart, or else by the members in which they differ.
func ItemLabels(before, after string) (was, is []string, ok bool) {
	a, b := gjson.Parse(before), gjson.Parse(after)
	if !a.IsArray() || !b.IsArray() {
		return nil, nil, false
	}
	old, now := a.Array(), b.Array()
	varying := varyingMembers(old)
	for _, key := range slices.Concat(usualKeys, varying) {
		member := func(item gjson.Result) string {
			if slices.Contains(usualKeys, key) {
				return item.Get(key).String()
			}
			return spell(item, key)
		}
		if was = labels(old, member); isDistinct(was) {
			if is = labels(now, member); isReordered(was, is) {
				return was, is, true
			}
		}
	}
	whole := func(item gjson.Result) string {
		if item.IsObject() && varying != nil {
			return spell(item, varying...)
		}
		return item.String()
	}
	was, is = labels(old, whole), labels(now, whole)
	return was, is, isReordered(was, is)
}

func labels(items []gjson.Result, label func(gjson.Result) string) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = label(item)
	}
	return all
}

// varyingMembers returns the first few members that are not the same in all items.
func varyingMembers(items []gjson.Result) []string {
	const most = 8
	var names []string
	for _, item := range items {
		if !item.IsObject() {
			return nil
		}
		for key, value := range item.All() {
			if len(names) < most && !slices.Contains(names, key.Str) &&
				(items[0].Get(gjson.Escape(key.Str)).Raw != value.Raw || items[len(items)-1].Get(gjson.Escape(key.Str)).Raw != value.Raw) {
				names = append(names, key.Str)
			}
		}
	}
	return names
}

// spell gives "kind=Role name=api". A list inside the item is sorted, as it may have been reordered too.
func spell(item gjson.Result, members ...string) string {
	var parts []string
	for _, name := range members {
		switch value := item.Get(gjson.Escape(name)); {
		case value.IsArray():
			parts = append(parts, name+"=["+strings.Join(slices.Sorted(slices.Values(labels(value.Array(), gjson.Result.String))), " ")+"]")
		case value.Exists():
			parts = append(parts, name+"="+value.String())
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
