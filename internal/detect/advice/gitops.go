package advice

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"churn-exporter/internal/model"
)

// gitOps is a tool that can be told to leave a field alone.
type gitOps struct {
	tool model.Tool
	// name is the tool's, and home that of the object which takes its rules.
	name, home string
	// address is empty for what the tool cannot select safely.
	address func(model.Dispute) string
	rule    func([]target) string
}

func byJQ(d model.Dispute) string {
	if d.InList && !argoMergesLists(d.Object.Group, d.JQ) {
		return ""
	}
	return d.JQ
}

func byPointer(d model.Dispute) string { return d.Pointer }

var gitOpsTools = []gitOps{
	{model.ArgoCD, "Argo CD", "Application", byJQ, argoRule},
	{model.FluxKustomize, "Flux", "Kustomization, if its CRD has spec.ignore", byPointer, func(all []target) string {
		return "spec:\n" + fluxRule(all, "  ")
	}},
	{model.FluxHelm, "Flux", "HelmRelease", byPointer, func(all []target) string {
		return "spec:\n  driftDetection:\n    mode: enabled\n" + fluxRule(all, "    ")
	}},
}

// target is one object, and what to ignore on it.
type target struct {
	model.Object
	addresses []string
}

// addIgnoreRules tells Argo CD or Flux, if one is a party or a suspect, to leave alone what is disputed. What
// it ignores no longer follows Git, so a rule covers nothing else, and where that cannot be done there is none.
func addIgnoreRules(a *model.Advice, f *model.Finding) {
	for _, g := range gitOpsTools {
		isTool := func(controller string) bool { return model.ToolOf(controller) == g.tool }
		opening := "To leave it to the other party"
		if !slices.ContainsFunc(f.Controllers, isTool) {
			suspect := slices.IndexFunc(f.Suspects, isTool)
			if suspect < 0 || !slices.Contains(f.Controllers, model.Unknown) {
				continue
			}
			opening = "If the untraced writer is " + f.Suspects[suspect]
		}
		targets, refused := g.targets(f)
		if refused != nil {
			a.Steps = append(a.Steps, fmt.Sprintf("There is no safe %s ignore rule for %s: %s. Make the manifest and the other party agree instead.",
				g.name, disputed(refused), g.obstacle(refused[0])))
		}
		if targets == nil {
			continue
		}
		if f.MoreDisputes {
			a.Steps = append(a.Steps, fmt.Sprintf("More is disputed than the %s rule has room for. Apply it, and the finding will name the rest.", g.name))
		}
		a.Snippets = append(a.Snippets, model.Snippet{Where: fmt.Sprintf("%s, add this to the %s %s:", opening, g.name, g.home), YAML: g.rule(targets)})
	}
}

// targets groups by object what the tool can select, and returns the rest as refused. The items of one
// list go together or not at all: a rule for a flag that leaves out its value would part the two.
func (g gitOps) targets(f *model.Finding) (targets []target, refused []model.Dispute) {
	byObject := map[model.Object][]string{}
	for _, d := range f.Disputes {
		if g.address(d) == "" {
			refused = append(refused, d)
		}
	}
	for _, d := range f.Disputes {
		isBeside := func(r model.Dispute) bool { return r.Object == d.Object && r.Path == d.Path }
		if !slices.ContainsFunc(refused, isBeside) {
			byObject[d.Object] = append(byObject[d.Object], g.address(d))
		}
	}
	byName := func(a, b model.Object) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group))
	}
	for _, object := range slices.SortedFunc(maps.Keys(byObject), byName) {
		targets = append(targets, target{object, slices.Sorted(slices.Values(byObject[object]))})
	}
	return targets, refused
}

func (g gitOps) obstacle(d model.Dispute) string {
	switch {
	case d.Shape == model.NewEntries:
		return "its entries come under a new name each time"
	case d.Shape == model.Arrangement, d.Shape == model.PartOfText:
		return "a rule would ignore all that it holds, and not only what is disputed"
	case d.InList && d.JQ != "" && g.tool == model.ArgoCD:
		return "the list has no merge key, so a sync would keep all of the live list, and drop Git's other changes to it"
	case d.InList:
		return "a rule could only go by position in the list, and would hit another item once the list changes"
	default:
		return "its name is masked, or too long"
	}
}

func argoRule(targets []target) string {
	lines := []string{"spec:", "  ignoreDifferences:"}
	for _, t := range targets {
		lines = append(lines, "    - "+strings.Join(selector(t.Object), "\n      "), "      jqPathExpressions:")
		for _, expression := range t.addresses {
			lines = append(lines, "        - "+quote(expression))
		}
	}
	// Without this option the rule only changes the diff, and a sync still reverts the field.
	return strings.Join(append(lines, "  syncPolicy:", "    syncOptions:", "      - RespectIgnoreDifferences=true"), "\n")
}

func fluxRule(targets []target, indent string) string {
	lines := []string{"ignore:"}
	for _, t := range targets {
		lines = append(lines, "  - paths:")
		for _, pointer := range t.addresses {
			lines = append(lines, "      - "+quote(pointer))
		}
		lines = append(lines, "    target:")
		// Flux takes a name as a regular expression.
		t.Name = regexp.QuoteMeta(t.Name)
		for _, line := range selector(t.Object) {
			lines = append(lines, "      "+line)
		}
	}
	return indent + strings.Join(lines, "\n"+indent)
}

// selector names one object. Both tools write it alike.
func selector(o model.Object) []string {
	lines := []string{"group: " + quote(o.Group), "kind: " + quote(o.Kind)}
	if o.Namespace != "" {
		lines = append(lines, "namespace: "+quote(o.Namespace))
	}
	return append(lines, "name: "+quote(o.Name))
}

// quote gives a YAML string, in single quotes where those spare it escapes.
func quote(text string) string {
	if strings.ContainsAny(text, `"\`) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text)
}
