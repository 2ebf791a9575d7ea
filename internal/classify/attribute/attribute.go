// Package attribute names the writer of a stored write from managedFields alone.
//
// The first rule that fits decides:
//
//  1. A write that starts a graceful deletion leaves no trace.
//  2. If the entries of exactly one manager are new, have a new time or own new
//     fields, that manager wrote: the server moves no entry but the writer's.
//  3. If one manager is the deepest owner of every changed field that has an owner,
//     it wrote, twice within a second or through /scale. But a write stamps its
//     entry, so an entry older than another one is not believed.
//  4. If lists were only reordered and one manager owns all that is in them, it is inferred.
//  5. Otherwise the writer is unknown. A wrong name is worse than no name.
package attribute

import (
	"slices"
	"strings"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/model"
)

// Writer is who made a write. Its strings are safe to keep.
type Writer struct {
	Controller string
	Evidence   model.Evidence
	// Suspects is set when the controller is unknown, likeliest first.
	Suspects []string
}

// maxNames bounds the lists of suspects and of overwrites.
const maxNames = 16

// Write names the writer of the changes that turned before into after.
func Write(before, after fieldpath.Version, changes []classify.Change) Writer {
	if !startsDeletion(before, after) {
		moved := Moved(before.Entries, after.Entries)
		if len(moved) == 1 {
			return named(moved[0], model.ByManagedFields)
		}
		if owner, ok := commonOwner(before, after, changes, moved); ok {
			return named(owner, model.ByManagedFields)
		}
		if owner, ok := soleListOwner(after.Entries, changes); ok && len(moved) == 0 {
			return named(owner, model.Inferred)
		}
	}
	return Writer{Controller: model.Unknown, Evidence: model.NoEvidence, Suspects: suspects(before, after, changes)}
}

func startsDeletion(before, after fieldpath.Version) bool {
	return before.Metadata("deletionTimestamp").Raw() != after.Metadata("deletionTimestamp").Raw()
}

// Creator names who made an object, given its first version.
func Creator(first fieldpath.Version) string {
	if names := managers(first.Entries, func(fieldpath.Entry) bool { return true }); len(names) == 1 {
		return names[0]
	}
	return model.Unknown
}

func named(manager string, evidence model.Evidence) Writer {
	return Writer{Controller: strings.Clone(manager), Evidence: evidence}
}

// Moved lists the managers whose entries are new, have a new time or own new fields.
func Moved(before, after []fieldpath.Entry) []string {
	return managers(after, func(e fieldpath.Entry) bool {
		i := slices.IndexFunc(before, e.Continues)
		return i < 0 || e.Time != before[i].Time || e.Gained(before[i])
	})
}

// managers returns the sorted names of the writers among the entries that pass.
func managers(entries []fieldpath.Entry, pass func(fieldpath.Entry) bool) []string {
	var names []string
	for _, e := range entries {
		if e.IsWriter() && len(names) < maxNames && !slices.Contains(names, e.Manager) && pass(e) {
			names = append(names, strings.Clone(e.Manager))
		}
	}
	slices.Sort(names)
	return names
}
