package attribute

import (
	"slices"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/lib/fieldpath"
)

// commonOwner finds the one manager that owns all the changed fields. Several
// managers move at once only between two dumps, where the owner must be one of them.
func commonOwner(before, after fieldpath.Version, changes []classify.Change, moved []string) (string, bool) {
	newest := fieldpath.Newest(after.Entries)
	var candidates []string
	for _, c := range changes {
		depth := ownedDepth(before.Entries, after.Entries, c)
		if depth == 0 {
			continue
		}
		owners := managers(after.Entries, func(e fieldpath.Entry) bool {
			believable := e.Time == newest || e.Subresource == "scale"
			if len(moved) > 0 {
				believable = slices.Contains(moved, e.Manager)
			}
			if !believable {
				return false
			}
			reach := e.Reach(c.Path)
			return reach.Depth == depth && (depth == len(c.Path) || reach.Leaf)
		})
		if candidates != nil {
			owners = slices.DeleteFunc(owners, func(name string) bool { return !slices.Contains(candidates, name) })
		}
		candidates = owners
		if len(candidates) == 0 {
			return "", false
		}
	}
	if len(candidates) != 1 {
		return "", false
	}
	return candidates[0], true
}

// ownedDepth returns the depth along a change's path at which ownership tells
// who made it, or 0 if it tells nothing.
func ownedDepth(before, after []fieldpath.Entry, c classify.Change) int {
	reach := deepest(after, c.Path)
	switch {
	case reach.Depth == len(c.Path):
		// A keyed list has owners below it, and its order has none.
		if !c.New.Exists() || c.ListOrder && !reach.Leaf {
			return 0
		}
	case !reach.Leaf, deepest(before, c.Path).Depth > reach.Depth:
		// Not an atomic value, but a container that has lost the field.
		return 0
	case reach.Depth > 1 && c.Path[reach.Depth:].InList(), c.Path[reach.Depth].Item.Exists():
		// Any change inside an atomic list hands over the whole list.
	case !c.New.Exists(), reach.Depth == 1, c.Path.Under("metadata") && reach.Depth == 2:
		// The creator keeps "f:spec: {}" whoever fills it.
		return 0
	}
	return reach.Depth
}

func deepest(entries []fieldpath.Entry, path fieldpath.Path) fieldpath.Reach {
	var best fieldpath.Reach
	for _, e := range entries {
		switch r := e.Reach(path); {
		case r.Depth > best.Depth:
			best = r
		case r.Depth == best.Depth:
			best.Leaf = best.Leaf && r.Leaf
		}
	}
	return best
}

func soleListOwner(entries []fieldpath.Entry, changes []classify.Change) (string, bool) {
	if slices.ContainsFunc(changes, func(c classify.Change) bool { return !c.ListOrder }) {
		return "", false
	}
	ownsAny := func(e fieldpath.Entry) bool {
		return slices.ContainsFunc(changes, func(c classify.Change) bool { return owns(e, c.Path) })
	}
	owners := managers(entries, ownsAny)
	// A made-up entry stands for writers whose names are lost.
	if len(owners) != 1 || slices.ContainsFunc(entries, func(e fieldpath.Entry) bool { return !e.IsWriter() && ownsAny(e) }) {
		return "", false
	}
	return owners[0], true
}
