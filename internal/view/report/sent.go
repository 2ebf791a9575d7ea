package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"churn-exporter/internal/model"
)

// sentLines lists the fields of a dropped request, if there are more than its sentence names.
func sentLines(e model.DropExplanation) (lines []string) {
	if e.NamesAllFields() {
		return nil
	}
	for _, field := range e.Sent {
		lines = append(lines, Printable(field.String()))
	}
	return lines
}

func printSent(out io.Writer, e model.DropExplanation, indent string) {
	for _, line := range sentLines(e) {
		fmt.Fprintln(out, indent+line)
	}
}

func sentMarkdown(e model.DropExplanation) string {
	lines := sentLines(e)
	if len(lines) == 0 {
		return ""
	}
	return "\n" + fenced("text", strings.Join(lines, "\n"))
}

// dropSections explains the dropped writes among some rows, once for each different way in which they were dropped.
func dropSections(rows []model.RequestCount) (sections []section) {
	const maxShown = 5
	var shown []model.RequestCount
	for _, row := range rows {
		isAlike := func(other model.RequestCount) bool { return wereDroppedAlike(row, other) }
		if row.DropReason == "" || len(shown) == maxShown || slices.ContainsFunc(shown, isAlike) {
			continue
		}
		shown = append(shown, row)
		sections = append(sections, dropSection(row))
	}
	return sections
}

func wereDroppedAlike(a, b model.RequestCount) bool {
	haveSamePath := func(a, b model.SentField) bool { return a.Path == b.Path }
	return a.Verb == b.Verb && resourcePath(a) == resourcePath(b) && a.DropReason == b.DropReason && slices.EqualFunc(a.Sent, b.Sent, haveSamePath)
}

func dropSection(row model.RequestCount) section {
	s := section{
		title:     fmt.Sprintf("Why the %s of %s %s was dropped", cmp.Or(row.Verb, "write"), resourcePath(row), model.Namespaced(row.Namespace, row.Name)),
		header:    []string{"FIELD", "SENT", "STORED"},
		sentences: append([]string{row.WhyDropped()}, row.HowToStop()...),
	}
	if !row.NamesAllFields() {
		for _, field := range row.Sent {
			s.rows = append(s.rows, []string{field.Path, cmp.Or(string(field.Sent), "(absent)"), cmp.Or(string(field.Stored), "(absent)")})
		}
	}
	return s
}
