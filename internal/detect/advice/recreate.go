package advice

import (
	"fmt"
	"slices"

	"churn-exporter/internal/model"
)

func recreateSummary(f *model.Finding) string {
	keeps := keeps(f)
	family := model.Qualified(f.Group, f.Resource)
	switch {
	case f.Namespace == model.Other:
		family += fmt.Sprintf(" in %d more namespaces", f.Namespaces)
	case f.Owner != nil:
		family += " under " + f.Owner.Kind + " " + f.InNamespace(f.Owner.Name)
	case f.Namespace != "":
		family += " in " + f.Namespace
	}
	remover := writers([]string{f.Remover})
	switch f.Recreation {
	case model.AfterEviction:
		if f.Remover == "" {
			remover = untraced
		}
		return fmt.Sprintf("%s keeps evicting %s, and %s replaces each with an identical one", remover, family, maker(f))
	case model.AfterFailure:
		return fmt.Sprintf("%s replacing %s that fail with more of the same", keeps, family)
	case model.Replacement:
		if f.Remover != "" {
			return fmt.Sprintf("%s keeps deleting %s, and %s replaces each with an identical one", remover, family, maker(f))
		}
		return fmt.Sprintf("%s creating the same %s again under new names", keeps, family)
	case model.Revision:
		return fmt.Sprintf("%s storing one revision after another as %s", keeps, family)
	case model.RepeatedEvent:
		return fmt.Sprintf("%s posting new %s for one reason about the same objects", keeps, family)
	case model.Pile:
		return fmt.Sprintf("%s creating more %s", keeps, family)
	}
	if f.Remover != "" {
		return fmt.Sprintf("%s keeps deleting %s, and %s creates it again", remover, objects(f), maker(f))
	}
	return fmt.Sprintf("%s creating %s again after it is deleted", keeps, objects(f))
}

func isPods(f *model.Finding) bool { return f.Group == "" && f.Resource == "pods" }

func recreate(f *model.Finding) []string {
	switch f.Recreation {
	case model.Revision:
		return []string{"Store a new revision only when what it holds has changed. Compare the rendered content with the last revision first, and keep times and random values out of it."}
	case model.Pile:
		return []string{
			"Look for the existing object before creating one, or give it a fixed name. Check that the labels or the owner by which the controller looks for it match those that it sets.",
			"If each is a retry, find out why the earlier ones were not served, and back off. If each is wanted, delete the old ones.",
		}
	}
	steps := []string{
		"Update the object in place, and replace it only when an immutable field really differs.",
		"The controller named is the creator. If another one deletes the object, or its owner reference points at something that is gone, fix that.",
	}
	if isPods(f) {
		return slices.Insert(steps, 0, "A mutating webhook may add to each new Pod, so that it never equals what the controller wants. Compare a hash of the wanted spec, kept in an annotation, and not the live Pod.")
	}
	return steps
}
