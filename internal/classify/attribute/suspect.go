package attribute

import (
	"cmp"
	"slices"
	"strings"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/lib/fieldpath"
)

// likelihood ranks a manager as the writer of a write that left no trace, likeliest first.
type likelihood int

const (
	// wroteMeanwhile is a manager whose entry moved between two dumps.
	wroteMeanwhile likelihood = iota
	// removedItsOwn is one that lost a field, and had every means to remove it.
	removedItsOwn
	// writesThere is one that writes to the same part of the object.
	writesThere
	// lostItsField is one that lost a field, and shows signs of not having removed it.
	lostItsField
	ruledOut
)

type suspect struct {
	fieldpath.Entry
	likelihood likelihood
	// depth is how far it owns the way to a changed field.
	depth int
}

// suspects lists the managers that could have made a write, likeliest first: by their likelihood, then
// by how near to the change they own something, then by how lately they wrote. The true
// writer may be none of them, since a client that owns nothing has no entry.
func suspects(before, after fieldpath.Version, changes []classify.Change) []string {
	if slices.ContainsFunc(changes, isBinding) {
		return nil
	}
	moved := Moved(before.Entries, after.Entries)
	var all []suspect
	for _, e := range slices.Concat(before.Entries, after.Entries) {
		s := suspect{Entry: e, likelihood: likelihoodOf(e, before, after, changes)}
		if slices.Contains(moved, e.Manager) {
			s.likelihood = wroteMeanwhile
		}
		for _, c := range changes {
			s.depth = max(s.depth, e.Reach(c.Path).Depth)
		}
		if e.IsWriter() && s.likelihood != ruledOut {
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b suspect) int {
		return cmp.Or(cmp.Compare(a.likelihood, b.likelihood), cmp.Compare(b.depth, a.depth), cmp.Compare(b.Time, a.Time), cmp.Compare(a.Manager, b.Manager))
	})
	var names []string
	for _, s := range all {
		if len(names) < maxNames && !slices.Contains(names, s.Manager) {
			names = append(names, strings.Clone(s.Manager))
		}
	}
	return names
}

// isBinding recognises a scheduler's write. No manager of the Pod made it, as a binding is given no entry.
func isBinding(c classify.Change) bool {
	return len(c.Path) == 2 && c.Path.Under("spec", "nodeName") && !c.Old.Exists()
}

func likelihoodOf(e fieldpath.Entry, before, after fieldpath.Version, changes []classify.Change) likelihood {
	if at := slices.IndexFunc(before.Entries, e.Continues); at >= 0 {
		e = before.Entries[at]
	}
	for _, c := range changes {
		if c.New.Exists() || !owns(e, c.Path) {
			continue
		}
		// A manager that owned nothing else had added its field to another's object, as a CA injector does,
		// and the other has written the whole anew. But labels and finalizers come and go with their own managers.
		wasGuest := !slices.ContainsFunc(after.Entries, e.Continues) && !c.Path.Under("metadata") && !c.Path.Under("status")
		// An apply that removes a field moves its entry's time.
		isIdleApplier := e.IsApply() && e.Time < fieldpath.Newest(after.Entries)
		if wasGuest || isIdleApplier || !writesTo(e, c.Path, before.Entries) {
			return lostItsField
		}
		return removedItsOwn
	}
	isNeighbour := slices.ContainsFunc(changes, func(c classify.Change) bool { return ownsBeside(e, c.Path) })
	if onlyCreated(e, before) && !isNeighbour {
		return ruledOut
	}
	usesThatEndpoint := slices.ContainsFunc(changes, func(c classify.Change) bool { return writesTo(e, c.Path, before.Entries) })
	if usesThatEndpoint || len(changes) == 0 || startsDeletion(before, after) {
		return writesThere
	}
	return ruledOut
}

// onlyCreated reports whether the creation of the object is the only write that an entry records.
func onlyCreated(e fieldpath.Entry, v fieldpath.Version) bool {
	return e.Subresource == "" && e.Time != "" && e.Time <= v.Metadata("creationTimestamp").Text()
}

// ownsBeside reports whether e owns a part of the map or list that holds path, and so may have written that anew.
// To own a part of spec or metadata says nothing, as every creator does.
func ownsBeside(e fieldpath.Entry, path fieldpath.Path) bool {
	holder := path[:max(1, len(path)-1)]
	isSection := len(holder) == 1 && (path.Under("spec") || path.Under("metadata"))
	return !isSection && owns(e, holder)
}

// writesTo reports whether the endpoint that an entry was written through is the one for path.
// It keeps kube-controller-manager, which writes a Deployment's status, from being suspected of all else.
func writesTo(e fieldpath.Entry, path fieldpath.Path, all []fieldpath.Entry) bool {
	switch {
	case e.Subresource == "scale":
		return path.Under("spec", "replicas")
	case e.Subresource == "status":
		return path.Under("status")
	case path.Under("status"):
		return !slices.ContainsFunc(all, func(other fieldpath.Entry) bool { return other.Subresource == "status" })
	default:
		return true
	}
}

func owns(e fieldpath.Entry, path fieldpath.Path) bool { return e.Reach(path).Depth == len(path) }
