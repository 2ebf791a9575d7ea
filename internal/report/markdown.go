package report

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"churn-exporter/internal/record"
)

type markdownRenderer struct{}

func (markdownRenderer) write(out io.Writer, w *record.Write, isFirst bool) {
	if isFirst {
		fmt.Fprint(out, "| Time | Class | Cause | Object | Controller | Fields |\n|---|---|---|---|---|---|\n")
	}
	paths := make([]string, len(w.Changes))
	for i, c := range w.Changes {
		paths[i] = c.Path
	}
	fmt.Fprintf(out, "| %s | %s | %s | %s | %s | %s |\n", w.Time.Format("15:04:05"), w.Class, w.Cause,
		prose(objectName(w)), prose(writer(w)), prose(strings.Join(paths, ", ")))
}

func (markdownRenderer) finish(out io.Writer, s summary) {
	if s.listed > 0 {
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "**%s**\n", closing(s)+s.controller.verdict())
	for i := range s.findings {
		fmt.Fprint(out, "\n"+FindingMarkdown(&s.findings[i]))
	}
	hotspotsMarkdown(out, s)
	s.controller.printMarkdown(out)
	if len(s.rows) > 0 {
		fmt.Fprint(out, "\n### Updates\n\n| Controller | Resource | no-op | timestamp-only | metadata-only | real |\n|---|---|--:|--:|--:|--:|\n")
	}
	for _, r := range s.rows {
		fmt.Fprintf(out, "| %s | %s | %d | %d | %d | %d |\n", prose(r.controller), prose(r.resource), r.byClass[0], r.byClass[1], r.byClass[2], r.byClass[3])
	}
	for _, note := range s.notes {
		fmt.Fprintf(out, "\n> Note: %s\n", prose(note))
	}
}

// FindingMarkdown describes a finding for a bug report.
func FindingMarkdown(f *record.Finding) string {
	var out strings.Builder
	item := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&out, "- **%s:** %s\n", label, prose(text))
		}
	}
	fmt.Fprintf(&out, "### %s: %s\n\n", f.Pattern, prose(f.Summary))
	item("Severity", Judgement(f))
	item("Doubt", Doubt(f))
	item("Writes", extent(f))
	item("Resource", record.Qualified(f.Group, f.Resource))
	item("Fields", strings.Join(f.Paths, ", "))
	if f.Owner != nil {
		item("Owner", f.Owner.Kind+" "+f.Owner.Name)
	}
	item("Follow-on writes", followOn(f))
	if changes := example(f); changes != nil {
		const width = 400
		var lines []string
		for _, c := range changes {
			was, is := values(c, width)
			lines = append(lines, "  "+Printable(c.Path), "- "+Printable(was), "+ "+Printable(is))
		}
		out.WriteString("\nThe latest write:\n\n" + fenced("diff", strings.Join(lines, "\n")))
	}
	out.WriteString("\nHow to stop it:\n\n")
	for _, step := range f.Advice.Steps {
		fmt.Fprintf(&out, "- %s\n", prose(step))
	}
	for _, snippet := range f.Advice.Snippets {
		out.WriteString("\n" + prose(snippet.Where) + "\n\n" + fenced("yaml", snippet.YAML))
	}
	return out.String()
}

// prose puts each word that Markdown could take for markup, a link or a mention into a code span.
func prose(text string) string {
	parts := strings.Fields(Printable(text))
	for i, word := range parts {
		core := strings.TrimRight(word, ".,;:")
		isPlain := !strings.ContainsFunc(core, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-'():/", r)
		})
		if isPlain && !strings.Contains(core, "://") || strings.Trim(core, "0123456789.") == "" {
			continue
		}
		ticks, pad := fence(core, 1), ""
		if len(ticks) > 1 {
			pad = " "
		}
		// A bar ends a table's cell even inside a code span.
		parts[i] = ticks + pad + strings.ReplaceAll(core, "|", "¦") + pad + ticks + word[len(core):]
	}
	return strings.Join(parts, " ")
}

func fenced(language, text string) string {
	ticks := fence(text, 3)
	return ticks + language + "\n" + text + "\n" + ticks + "\n"
}

// fence returns a run of backticks that text does not hold.
func fence(text string, shortest int) string {
	ticks := strings.Repeat("`", shortest)
	for strings.Contains(text, ticks) {
		ticks += "`"
	}
	return ticks
}
