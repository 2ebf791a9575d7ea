package report

import (
	"fmt"
	"slices"
	"strings"

	"churn-exporter/internal/model"
)

// Examples returns the writes that show a finding: its latest with a difference or,
// where one write undoes another, the latest two of one object.
func Examples(f *model.Finding) []*model.Write {
	samples := slices.DeleteFunc(slices.Clone(f.Samples), func(w *model.Write) bool { return len(w.Changes) == 0 })
	if len(samples) == 0 {
		return f.Samples[max(0, len(f.Samples)-1):]
	}
	last := samples[len(samples)-1]
	if f.Pattern == model.Fight || f.Pattern == model.FlipFlop {
		for _, w := range slices.Backward(samples[:len(samples)-1]) {
			if w.Object == last.Object {
				return []*model.Write{w, last}
			}
		}
	}
	return []*model.Write{last}
}

// ownChanges returns a write's changes that are about a finding's fields.
func ownChanges(f *model.Finding, w *model.Write) []model.Change {
	own := slices.DeleteFunc(slices.Clone(w.Changes), func(c model.Change) bool { return !f.Concerns(c.Path) })
	if len(own) == 0 {
		// A finding lists only so many of its paths.
		return w.Changes
	}
	return own
}

// NoDiff says why none of a finding's writes has a difference to show, or is empty if one has.
func NoDiff(f *model.Finding) string {
	examples := Examples(f)
	switch {
	case len(examples) > 0 && len(examples[0].Changes) > 0:
		return ""
	case len(examples) > 0 && examples[0].Cause == model.Identical:
		return examples[0].WhyDropped()
	case len(examples) > 0:
		return "Only resourceVersion, generation or managedFields changed. The write was stored all the same."
	case f.Refusal != "":
		return "The API server refuses these writes with " + f.Refusal + ", so nothing is stored."
	case f.Storm != nil:
		return "The controller stores nothing. The writes that wake it are those of " + f.Storm.Writer + "."
	case f.Pattern == model.ReadLoop:
		return "These requests only read."
	case f.Verb != "":
		return "Each of these writes raises the count of an Event."
	default:
		return "These writes create whole objects. They do not update fields."
	}
}

// LatestBy returns a controller's latest write among a finding's samples, or nil.
func LatestBy(f *model.Finding, controller string) *model.Write {
	for _, w := range slices.Backward(f.Samples) {
		if w.Controller == controller {
			return w
		}
	}
	return nil
}

// parties names a finding's writers, each with how it is known.
func parties(f *model.Finding) string {
	parts := slices.Clone(f.Controllers)
	for i, name := range parts {
		latest := LatestBy(f, name)
		switch {
		case name == model.Unknown && len(f.Suspects) > 0:
			parts[i] = "one that left no trace (suspects, likeliest first: " + strings.Join(f.Suspects, ", ") + ")"
		case name == model.Unknown:
			parts[i] = "one that left no trace"
		case slices.Contains(f.Inferred, name):
			parts[i] += ", which is inferred"
		case latest != nil && latest.User != "":
			parts[i] += ", as user " + latest.User
		case latest != nil && latest.Evidence == model.ByManagedFields:
			parts[i] += ", by its name in managedFields"
		}
	}
	return strings.Join(parts, "; ")
}

// objectNames names the objects that a finding has kept, and counts the rest.
func objectNames(f *model.Finding) string {
	names := slices.Clone(f.Examples)
	for i, name := range names {
		names[i] = f.InNamespace(name)
	}
	text := strings.Join(names, ", ")
	if more := f.Objects - len(names); more > 0 && len(names) > 0 {
		text += fmt.Sprintf(", and %d more", more)
	}
	return text
}
