package redact

import (
	"slices"

	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
)

// placeOf says what the way to value through root, its own version, says of it. Positions in
// path may be those of the other version, so the way is found from the value itself. For an
// absent value, it judges the place where one would stand.
func placeOf(root rawjson.Value, path fieldpath.Path, value rawjson.Value) meaning {
	var place meaning
	at := root
	for i, step := range path {
		isLast := i == len(path)-1
		if !step.Item.Exists() {
			if isLast && i > 0 && path[i-1].Item.Exists() && isItemLabel(step.Field) && !value.IsComposite() {
				return 0
			}
			if !isEnvironmentLabel(path[:i].Field(0), step.Field) {
				place |= memberPlace(at, step.Field)
			}
			at = at.Get(step.Field)
			continue
		}
		if isLast && !value.Exists() {
			// An item that joined or left has no place in the other list.
			break
		}
		previous, item := findItem(at, step, value)
		place |= itemPlace(at, previous, item)
		at = item
	}
	return place
}

// findItem returns the item that holds value, or else the one that step names, and the item before it.
func findItem(list rawjson.Value, step fieldpath.Step, value rawjson.Value) (previous, item rawjson.Value) {
	if !value.Exists() && list.Holds(step.Item) {
		value = step.Item
	}
	index := 0
	for item := range list.Children() {
		if item.Holds(value) || !value.Exists() && step.Keys == nil && index == step.Index {
			return previous, item
		}
		previous, index = item, index+1
	}
	return rawjson.Value{}, rawjson.Value{}
}

// isItemLabel is true for the members that tell a list's items apart. They stay readable under env or secrets.
func isItemLabel(member string) bool { return member == "name" || member == "type" }

// memberPlace says what the name of one member of parent says of its value.
func memberPlace(parent rawjson.Value, member string) meaning {
	m := meaningOf(member)
	switch {
	case member == "args" && continuesCredential(parent):
		return namesCredential
	case m&namesValue != 0:
		// As in {"key": "token", "value": ...} and {"path": "/spec/password", "value": ...}.
		return namedBySibling(parent)
	case m&sensitive == 0:
		return 0
	case member == "key" && isKeyOfPair(parent):
		return 0
	case isEnvironmentLabel(parent.Key(), member):
		return 0
	default:
		return m & sensitive
	}
}

// continuesCredential reports whether a container's command ends in a flag whose credential opens its args.
func continuesCredential(container rawjson.Value) bool {
	command := container.Get("command").List()
	return len(command) > 0 && introduces(command[len(command)-1].Text(), container.Get("args").First().Text())
}

// isEnvironmentLabel spares one of the commonest labels. Labels are there to be read.
func isEnvironmentLabel(parent, member string) bool {
	return parent == "labels" && says(member, namesBulk)
}

func namedBySibling(parent rawjson.Value) meaning {
	const longestName = 256
	var place meaning
	for sibling := range parent.Children() {
		if sibling.Kind() == rawjson.String && len(sibling.Raw()) <= longestName && !says(sibling.Key(), namesValue) {
			place |= meaningOf(sibling.Text()) & sensitive
		}
	}
	return place
}

// isKeyOfPair tells the key of a selector, a toleration, a taint or a pair from one that opens a lock.
func isKeyOfPair(item rawjson.Value) bool {
	if item.Key() != "" {
		return false
	}
	for member := range item.Children() {
		if name := member.Key(); name == "operator" || name == "effect" || name == "path" || says(name, namesValue) {
			return true
		}
	}
	return item.Len() == 1
}

// itemPlace says what an item's own name, or the argument before it, says of it.
func itemPlace(list, previous, item rawjson.Value) meaning {
	if item.Kind() != rawjson.Object {
		flag, text := previous.Text(), item.Text()
		if len(text) > len("-p") && isClientFlag(list.Raw(), text) || len(flag) == len("-p") && isClientFlag(list.Raw(), flag) || introduces(flag, text) {
			return namesCredential
		}
		return 0
	}
	if item.Get("key").Exists() && (item.Len() == 1 || item.Get("path").Exists()) && list.Key() != "tolerations" && list.Key() != "items" {
		// Outside these two lists of Kubernetes, such a key names nothing.
		return namesCredential
	}
	for _, label := range [...]string{"name", "key"} {
		if name := item.Get(label).Text(); name != "" && says(name, namesCredential) && !isPartOfWorkload(list, item) {
			return namesCredential
		}
	}
	return 0
}

// partMembers mark containers, mounts, ports, references, selectors and webhooks.
var partMembers = []string{"image", "mountPath", "port", "containerPort", "kind", "operator", "clientConfig"}

// isPartOfWorkload is true for an item such as a container called "auth", whose name says what it does and not what it holds.
func isPartOfWorkload(list, item rawjson.Value) bool {
	return list.Key() == "volumes" || slices.ContainsFunc(partMembers, func(member string) bool { return item.Get(member).Exists() })
}
