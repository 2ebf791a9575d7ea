package advice

import (
	"fmt"
	"slices"
	"strings"

	"churn-exporter/internal/model"
)

// Summary is one sentence that names the culprit and the field.
func Summary(f *model.Finding) string {
	text := wordings[f.Pattern].summary(f)
	if f.Rollout {
		text += ", which starts rollouts"
	}
	if len(f.AlsoOn) > 0 {
		text += "; the same loop is on " + join(f.AlsoOn, "and")
	}
	if len(f.Suspects) > 0 && f.Remover == "" && slices.Contains(f.Controllers, model.Unknown) {
		text += "; suspect " + join(f.Suspects, "or")
	}
	if strings.HasPrefix(text, untraced) {
		text = "A" + text[1:]
	}
	return text + "."
}

const untraced = "an untraced writer"

// keeps begins a sentence: "a keeps", or "a and b keep".
func keeps(f *model.Finding) string {
	if len(f.Controllers) > 1 {
		return writers(f.Controllers) + " keep"
	}
	return writers(f.Controllers) + " keeps"
}

// keepsDoing makes a summary of a phrase with places for the fields and the objects.
func keepsDoing(phrase string) func(*model.Finding) string {
	return func(f *model.Finding) string {
		return keeps(f) + " " + fmt.Sprintf(phrase, fields(f.Paths), objects(f))
	}
}

func noOpSummary(f *model.Finding) string {
	if len(f.Paths) > 0 {
		return keepsDoing("rewriting %s on %s in another spelling")(f)
	}
	return fmt.Sprintf("%s updating %s without changing anything", keeps(f), objects(f))
}

func flipFlopSummary(f *model.Finding) string {
	if f.Remover != "" {
		return fmt.Sprintf("%s keeps setting %s on %s, and %s, perhaps itself, removes it", maker(f), fields(f.Paths), objects(f), untraced)
	}
	return keepsDoing("flipping %s back and forth on %s")(f)
}

func fightSummary(f *model.Finding) string {
	defender := restorer(f)
	switch {
	case defender != "":
		culprit := slices.DeleteFunc(slices.Clone(f.Controllers), func(name string) bool { return name == defender })
		return fmt.Sprintf("%s keeps undoing %s on %s, and %s puts it back", writers(culprit), fields(f.Paths), objects(f), defender)
	case len(f.Controllers) == 1:
		return fmt.Sprintf("Two writers called %s keep undoing each other's writes to %s on %s", writers(f.Controllers), fields(f.Paths), objects(f))
	default:
		return keepsDoing("undoing each other's writes to %s on %s")(f)
	}
}

// maker is the party that is not the remover.
func maker(f *model.Finding) string {
	return writers(slices.DeleteFunc(slices.Clone(f.Controllers), func(name string) bool { return name == f.Remover }))
}

func writers(controllers []string) string {
	names := slices.Clone(controllers)
	if at := slices.Index(names, model.Unknown); at >= 0 {
		names[at] = untraced
	}
	return join(names, "and")
}

func fields(paths []string) string {
	switch len(paths) {
	case 0:
		return "the object"
	case 1, 2:
		return join(paths, "and")
	default:
		return fmt.Sprintf("%s and %d more fields", paths[0], len(paths)-1)
	}
}

func objects(f *model.Finding) string {
	resource := model.Qualified(f.Group, f.Resource)
	switch {
	case len(f.Examples) == 0 && f.Namespace == "":
		return resource
	case len(f.Examples) == 0:
		return resource + " in " + f.Namespace
	case f.Objects == 1 && f.Kind != "":
		return f.Kind + " " + f.InNamespace(f.Examples[0])
	case f.Objects == 1:
		return resource + " " + f.InNamespace(f.Examples[0])
	case f.Namespace == model.Other:
		return fmt.Sprintf("%d %s in %d more namespaces", f.Objects, resource, f.Namespaces)
	case f.Namespace == "":
		return fmt.Sprintf("%d %s", f.Objects, resource)
	default:
		return fmt.Sprintf("%d %s in %s", f.Objects, resource, f.Namespace)
	}
}

func join(names []string, conjunction string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " " + conjunction + " " + names[last]
}

// restorer returns the one of two parties that only puts back what the other takes away: the creator
// of what is deleted, a named writer against an untraced one, or Kubernetes itself against another.
func restorer(f *model.Finding) string {
	if len(f.Controllers) != 2 {
		return ""
	}
	innocence := func(controller string) int {
		switch {
		case f.Pattern == model.RecreateLoop && controller == f.Remover, f.Pattern == model.Fight && controller == model.Unknown:
			return -1
		case f.Pattern == model.Fight && model.IsControlPlane(controller):
			return 1
		default:
			return 0
		}
	}
	if innocence(f.Controllers[0]) == innocence(f.Controllers[1]) {
		return ""
	}
	return slices.MaxFunc(f.Controllers, func(a, b string) int { return innocence(a) - innocence(b) })
}
