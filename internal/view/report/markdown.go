package report

import (
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"churn-exporter/internal/model"
)

type markdownRenderer struct{}

func (markdownRenderer) write(out io.Writer, w *model.Write, isFirst bool) {
	if isFirst {
		fmt.Fprint(out, "| Time | Class | Cause | Object | Controller | Changes |\n|---|---|---|---|---|---|\n")
	}
	changes := make([]string, len(w.Changes))
	for i, c := range w.Changes {
		was, is := values(c, valueWidth)
		changes[i] = c.Path + " from " + was + " to " + is
	}
	if w.DropReason != "" {
		changes = append(changes, w.WhyDropped())
	}
	if w.ChangesOmitted > 0 {
		changes = append(changes, fmt.Sprintf("and %d more", w.ChangesOmitted))
	}
	fmt.Fprintf(out, "| %s | %s | %s | %s | %s | %s |\n", w.Time.Format("15:04:05"), w.Class, w.Cause,
		prose(objectName(w)), prose(writer(w)), prose(strings.Join(changes, "; ")))
}

func (markdownRenderer) finish(out io.Writer, s summary) {
	if s.listed > 0 {
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "**%s**\n", conclusion(s))
	for i := range s.findings {
		fmt.Fprint(out, "\n"+findingMarkdown(&s.findings[i]))
	}
	hotspotsMarkdown(out, s)
	acceptedMarkdown(out, s)
	sectionsMarkdown(out, s.controller.sections())
	if len(s.rows) > 0 {
		fmt.Fprint(out, "\n### Updates\n\n| Controller | Resource | no-op | timestamp-only | metadata-only | real |\n|---|---|--:|--:|--:|--:|\n")
	}
	for _, r := range s.rows {
		fmt.Fprintf(out, "| %s | %s | %d | %d | %d | %d |\n", prose(r.controller), prose(r.resource), r.ByClass[0], r.ByClass[1], r.ByClass[2], r.ByClass[3])
	}
	for _, note := range s.notes {
		fmt.Fprintf(out, "\n> Note: %s\n", prose(note))
	}
	fmt.Fprint(out, footer(s.version))
}

// FindingMarkdown describes a finding for a bug report, whose reader has nothing else.
func FindingMarkdown(f *model.Finding, version string) string {
	return findingMarkdown(f) + footer(version)
}

func footer(version string) string {
	return "\n---\n\nReported by churn-exporter " + prose(version) + ", which finds Kubernetes controllers that write in loops. Times are UTC. `" + model.Dots +
		"` masks a value that may be a credential, and equal values get one number. `--show-values` shows them.\n"
}

func diffMarkdown(f *model.Finding) string {
	if why := NoDiff(f); why != "" {
		return "\nThere is no diff. " + prose(why) + "\n" + sentMarkdown(f.DropExplanation)
	}
	var out strings.Builder
	for _, w := range Examples(f) {
		const width = 400
		var lines []string
		for _, c := range ownChanges(f, w) {
			was, is := values(c, width)
			lines = append(lines, "  "+Printable(c.Path), "- "+Printable(was), "+ "+Printable(is))
		}
		who := w.Controller
		if who == model.Unknown {
			who = "an untraced writer"
		}
		fmt.Fprintf(&out, "\nAt %s, %s wrote %s:\n\n%s", w.Time.Format(time.TimeOnly), prose(who), prose(objectName(w)), fenced("diff", strings.Join(lines, "\n")))
	}
	return out.String()
}

func findingMarkdown(f *model.Finding) string {
	var out strings.Builder
	item := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&out, "- **%s:** %s\n", label, prose(text))
		}
	}
	fmt.Fprintf(&out, "### %s: %s\n\n", f.Pattern, prose(f.Summary))
	item("Status", status(f))
	item("Severity", severity(f))
	if f.Storm != nil {
		item("Writer", writerLine(f))
		item("Woken", parties(f))
	} else {
		item("Writers", parties(f))
	}
	item("Known as", Writers(f))
	item("Note", joinPresent(" ", restorer(f), Caveat(f)))
	item("Rate", rateAndPeriod(f))
	item("Lately", Remaining(f))
	item("Resource", model.Qualified(f.Group, f.Resource))
	item("Also on", strings.Join(f.AlsoOn, ", "))
	item("Objects", objectNames(f))
	item("Fields", strings.Join(f.Paths, ", "))
	item("Owner", owner(f.Owner))
	item("Cost", Cost(f.Cost))
	item("Sets off", followOn(f))
	out.WriteString(diffMarkdown(f))
	out.WriteString("\nHow to stop it:\n\n" + adviceMarkdown(f.Advice))
	return out.String()
}

func adviceMarkdown(advice model.Advice) string {
	var out strings.Builder
	for _, step := range advice.Steps {
		fmt.Fprintf(&out, "- %s\n", prose(step))
	}
	for _, snippet := range advice.Snippets {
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
		isNumber := strings.Trim(core, "0123456789.,") == ""
		if isPlain && !strings.Contains(core, "://") || isNumber {
			continue
		}
		ticks := fence(core, 1)
		pad := ""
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
