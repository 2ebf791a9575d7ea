package attribute

import (
	"slices"
	"strings"
	"time"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/model"
)

// Overwrite is one manager's field that another changed or removed. It lives as long as the compared documents.
type Overwrite struct {
	Manager string
	Path    fieldpath.Path
	// MaybeOwn is true when the manager cannot be ruled out as having removed the field itself.
	MaybeOwn bool
}

// Overwrites lists the labels, annotations and owner references of other managers that a write
// changed or removed, and the fields of any kind that it took from them by a forced apply.
// writer holds the names by which the writer is known, and at is the time of the write.
func Overwrites(before, after fieldpath.Version, changes []classify.Change, at time.Time, writer ...string) []Overwrite {
	isKnown := slices.ContainsFunc(writer, isManagerName)
	applies := slices.ContainsFunc(after.Entries, func(e fieldpath.Entry) bool { return e.IsApply() && slices.Contains(writer, e.Manager) })
	var found []Overwrite
	for _, c := range changes {
		isShared := c.Old.Exists() && isSharedMetadata(c.Path)
		if c.Class == model.NoOp || !isShared && !applies {
			continue
		}
		for _, e := range before.Entries {
			if !e.IsWriter() || slices.Contains(writer, e.Manager) || len(found) == maxNames {
				continue
			}
			o := Overwrite{Manager: e.Manager, Path: c.Path}
			if isShared {
				o.Path = c.Path[:3]
			} else {
				o.Path = takenByApply(e, after, c.Path, writer)
			}
			if o.Path == nil || !owns(e, o.Path) || slices.ContainsFunc(found, o.repeats) {
				continue
			}
			if !isKnown && !c.New.Exists() && writesTo(e, c.Path, before.Entries) {
				if seemsOwnRemoval(e, at, writer) {
					continue
				}
				// An apply that removes a field moves its entry's time, if any of the entry is left. An update does not.
				o.MaybeOwn = !e.IsApply() || !slices.ContainsFunc(after.Entries, e.Continues)
			}
			found = append(found, o)
		}
	}
	return found
}

// isManagerName is false for _unknown, and for what admission makes of a user who names no
// field manager: the service account sa:shop/operator may well be the manager called "manager".
func isManagerName(writer string) bool {
	return !strings.HasPrefix(writer, "_") && !model.IsAccount(writer)
}

func (o Overwrite) repeats(other Overwrite) bool {
	return o.Manager == other.Manager && o.Path.String() == other.Path.String()
}

func isSharedMetadata(path fieldpath.Path) bool {
	return len(path) >= 3 &&
		(path.Under("metadata", "labels") || path.Under("metadata", "annotations") || path.Under("metadata", "ownerReferences"))
}

// takenByApply returns the field on path that went from e to the writer's apply, or nil.
// Only a forced apply can take one. The field may be an atomic list that path leads into.
func takenByApply(e fieldpath.Entry, after fieldpath.Version, path fieldpath.Path, writer []string) fieldpath.Path {
	var later fieldpath.Entry
	if at := slices.IndexFunc(after.Entries, e.Continues); at >= 0 {
		later = after.Entries[at]
	}
	if !e.Gained(later) {
		return nil
	}
	reach := e.Reach(path)
	field := path[:reach.Depth]
	tookIt := func(taker fieldpath.Entry) bool {
		return taker.IsApply() && slices.Contains(writer, taker.Manager) && owns(taker, field)
	}
	if !reach.Leaf || owns(later, field) || !slices.ContainsFunc(after.Entries, tookIt) {
		return nil
	}
	return field
}

// justWrote covers an entry's time, which is cut to the second, and the delay of a watch.
const justWrote = 2 * time.Second

// seemsOwnRemoval is true for a manager that was writing just then, or that has the name of the writer's service account.
func seemsOwnRemoval(e fieldpath.Entry, at time.Time, writer []string) bool {
	wrote, err := time.Parse(time.RFC3339, e.Time)
	if err == nil && at.Sub(wrote) < justWrote {
		return true
	}
	return slices.ContainsFunc(writer, func(name string) bool { return strings.HasSuffix(name, "/"+e.Manager) })
}
