package advice

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"churn-exporter/internal/config"
	"churn-exporter/internal/record"
)

// ignoreRules tells Argo CD or Flux, if one is a party or a suspect, to leave the fields alone.
func ignoreRules(f *record.Finding) []record.Snippet {
	var pointers, expressions []string
	for _, field := range f.Fields {
		if field.Pointer != "" && field.JQ != "" {
			pointers, expressions = append(pointers, field.Pointer), append(expressions, field.JQ)
		}
	}
	if pointers == nil {
		return nil
	}
	var snippets []record.Snippet
	add := func(tool config.Tool, where, yaml string) {
		isTool := func(controller string) bool { return config.ToolOf(controller) == tool }
		switch suspect := slices.IndexFunc(f.Suspects, isTool); {
		case slices.ContainsFunc(f.Controllers, isTool):
			snippets = append(snippets, record.Snippet{Where: "Add this to " + where, YAML: yaml})
		case slices.Contains(f.Controllers, record.Unknown) && suspect >= 0:
			snippets = append(snippets, record.Snippet{Where: "If the untraced writer is " + f.Suspects[suspect] + ", add this to " + where, YAML: yaml})
		}
	}
	add(config.ArgoCD, "the Argo CD Application:", argoRule(f, expressions))
	add(config.FluxKustomize, "the Flux Kustomization. Where its CRD has no spec.ignore, remove the field from the manifest:",
		"spec:\n"+fluxRule(f, pointers, "  "))
	add(config.FluxHelm, "the Flux HelmRelease:", "spec:\n  driftDetection:\n    mode: enabled\n"+fluxRule(f, pointers, "    "))
	return snippets
}

func argoRule(f *record.Finding, expressions []string) string {
	lines := []string{"spec:", "  ignoreDifferences:", "    - " + strings.Join(target(f), "\n      "), "      jqPathExpressions:"}
	for _, expression := range expressions {
		lines = append(lines, "        - "+strconv.Quote(expression))
	}
	// Without this option the rule only changes the diff, and a sync still reverts the field.
	return strings.Join(append(lines, "  syncPolicy:", "    syncOptions:", "      - RespectIgnoreDifferences=true"), "\n")
}

func fluxRule(f *record.Finding, pointers []string, indent string) string {
	lines := []string{"ignore:", "  - paths:"}
	for _, pointer := range pointers {
		lines = append(lines, "      - "+strconv.Quote(pointer))
	}
	lines = append(lines, "    target:")
	for _, line := range target(f) {
		lines = append(lines, "      "+line)
	}
	return indent + strings.Join(lines, "\n"+indent)
}

// target selects the finding's objects. Both tools spell it alike.
func target(f *record.Finding) []string {
	lines := []string{fmt.Sprintf("group: %q", f.Group), fmt.Sprintf("kind: %q", f.Kind)}
	if f.Namespace != "" && f.Namespace != record.Other {
		lines = append(lines, fmt.Sprintf("namespace: %q", f.Namespace))
	}
	if f.Objects == 1 && f.Namespace != record.Other {
		lines = append(lines, fmt.Sprintf("name: %q", f.Examples[0]))
	}
	return lines
}
