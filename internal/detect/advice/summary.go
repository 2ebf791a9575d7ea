// Package advice puts a finding into words: what happens, and how to stop it.
package advice

import (
	"fmt"
	"slices"
	"strings"

	"churn-exporter/internal/model"
)

// Word fills in a finding's summary, advice and fix.
func Word(f *model.Finding) {
	f.Summary = Summary(f)
	f.Advice = For(f)
	f.Fix = fix(f)
	explainDrops(f)
}

// Summary is one sentence that names the culprit and the field.
func Summary(f *model.Finding) string {
	who, field, where := writers(f.Controllers), fields(f.Paths), objects(f)
	keeps := "keeps"
	if len(f.Controllers) > 1 {
		keeps = "keep"
	}
	var text string
	switch f.Pattern {
	case model.NoOpLoop:
		text = fmt.Sprintf("%s %s updating %s without changing anything", who, keeps, where)
		if len(f.Paths) > 0 {
			text = fmt.Sprintf("%s %s rewriting %s on %s in another spelling", who, keeps, field, where)
		}
	case model.ReorderLoop:
		text = fmt.Sprintf("%s %s reordering %s on %s", who, keeps, field, where)
	case model.TimestampLoop:
		text = fmt.Sprintf("%s %s restamping %s on %s", who, keeps, field, where)
	case model.FlipFlop:
		text = fmt.Sprintf("%s %s flipping %s back and forth on %s", who, keeps, field, where)
		if f.Remover != "" {
			text = fmt.Sprintf("%s keeps setting %s on %s, and %s, perhaps itself, removes it", maker(f), field, where, untraced)
		}
	case model.VolatileValue:
		text = fmt.Sprintf("%s %s writing a new value to %s on %s", who, keeps, field, where)
	case model.Fight:
		text = fmt.Sprintf("%s keep undoing each other's writes to %s on %s", who, field, where)
		if len(f.Controllers) == 1 {
			text = fmt.Sprintf("Two writers called %s keep undoing each other's writes to %s on %s", who, field, where)
		}
		if culprit, defender, ok := sides(f); ok {
			text = fmt.Sprintf("%s keeps undoing %s on %s, and %s puts it back", writers([]string{culprit}), field, where, defender)
		}
	case model.Growth:
		text = fmt.Sprintf("%s %s adding to %s on %s, and nothing is removed", who, keeps, field, where)
	case model.RecreateLoop:
		text = recreateSummary(f, who+" "+keeps)
	case model.WakeStorm:
		text = wakeSummary(f)
	case model.ReadLoop:
		text = readSummary(f)
	case model.RejectedLoop:
		text = fmt.Sprintf("%s %s sending writes to %s that are refused with %s", who, keeps, where, f.Refusal)
	}
	if f.Rollout {
		text += ", which starts rollouts"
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

// sides tells the likely culprit from the party that only defends its field: a named
// one against an untraced one, or Kubernetes itself against another.
func sides(f *model.Finding) (culprit, defender string, ok bool) {
	if len(f.Controllers) != 2 {
		return "", "", false
	}
	rank := func(controller string) int {
		switch {
		case controller == model.Unknown:
			return 0
		case model.IsControlPlane(controller):
			return 2
		default:
			return 1
		}
	}
	culprit, defender = f.Controllers[0], f.Controllers[1]
	if rank(culprit) > rank(defender) {
		culprit, defender = defender, culprit
	}
	return culprit, defender, rank(culprit) != rank(defender)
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
