package redact

import (
	"slices"

	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// Path returns path without the credentials that it would spell. Such a member's name
// becomes Dots, and an item with such a key is known by its position.
func Path(before, after rawjson.Value, path fieldpath.Path) fieldpath.Path {
	safe, isCopy := path, false
	for i, step := range path {
		if step.Item.Exists() {
			if !hasSecretKey(before, after, path[:i+1]) {
				continue
			}
			step.Keys = nil
		} else {
			if !says(step.Field, isCredential) {
				continue
			}
			step.Field = model.Dots
		}
		if !isCopy {
			safe, isCopy = slices.Clone(path), true
		}
		safe[i] = step
	}
	return safe
}

// hasSecretKey judges the keys of the item that path ends in. A custom resource may key a list by any member.
func hasSecretKey(before, after rawjson.Value, path fieldpath.Path) bool {
	step := path[len(path)-1]
	root := after
	if !root.Holds(step.Item) {
		root = before
	}
	return slices.ContainsFunc(step.Keys, func(key string) bool {
		switch {
		case holdsCredential(step.Item.Get(key).Text()):
			return true
		case isItemLabel(key):
			return false
		case key == "key":
			// In {"key": "token"}, what makes the item sensitive is itself no secret.
			return placeOf(root, path[:len(path)-1], step.Item)|memberPlace(step.Item, key) != 0
		default:
			return placeOf(root, path, step.Item)|memberPlace(step.Item, key) != 0
		}
	})
}
