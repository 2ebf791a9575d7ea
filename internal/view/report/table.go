package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"churn-exporter/internal/model"
)

type tableRenderer struct{}

const (
	lineWidth  = 100
	valueWidth = 72
	writeRow   = "%-8s  %-14s  %-14s  %-40s  %s\n"
)

func (tableRenderer) write(out io.Writer, w *model.Write, isFirst bool) {
	if isFirst {
		fmt.Fprintf(out, writeRow, "TIME", "CLASS", "CAUSE", "OBJECT", "CONTROLLER")
	}
	clock := "-"
	if !w.Time.IsZero() {
		clock = w.Time.Format("15:04:05")
	}
	fmt.Fprintf(out, writeRow, clock, w.Class, w.Cause, Printable(objectName(w)), Printable(writer(w)))
	printChanges(out, w.Changes, "          ")
	if w.DropReason != "" {
		printWrapped(out, "          ", "          ", w.WhyDropped())
	}
	if w.ChangesOmitted > 0 {
		fmt.Fprintf(out, "          and %d more\n", w.ChangesOmitted)
	}
}

func printChanges(out io.Writer, changes []model.Change, indent string) {
	for _, c := range changes {
		was, is := values(c, valueWidth)
		if len(c.Path)+len(was)+len(is) <= lineWidth {
			fmt.Fprintf(out, "%s%s: %s -> %s\n", indent, Printable(c.Path), Printable(was), Printable(is))
		} else {
			fmt.Fprintf(out, "%[1]s%[2]s:\n%[1]s  - %[3]s\n%[1]s  + %[4]s\n", indent, Printable(c.Path), Printable(was), Printable(is))
		}
	}
	if slices.ContainsFunc(changes, isMasked) {
		fmt.Fprintf(out, "%s(masked; --show-values shows all but Secrets)\n", indent)
	}
}

func isMasked(c model.Change) bool { return c.Masked || strings.Contains(c.Path, model.Dots) }

func (tableRenderer) finish(out io.Writer, s summary) {
	if s.listed > 0 {
		fmt.Fprintln(out)
	}
	for i := range s.findings {
		printFinding(out, &s.findings[i])
	}
	if len(s.findings) == 0 && len(s.hotspots) > 0 {
		fmt.Fprint(out, "No findings. These were the busiest writers, and why each was not raised.\n\n")
	}
	printHotspots(out, s)
	printAccepted(out, s)
	if len(s.rows) > 0 {
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "CONTROLLER\tRESOURCE\tNO-OP\tTIMESTAMP-ONLY\tMETADATA-ONLY\tREAL")
		for _, r := range s.rows {
			fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%d\n", Printable(r.controller), Printable(r.resource), r.byClass[0], r.byClass[1], r.byClass[2], r.byClass[3])
		}
		table.Flush()
		fmt.Fprintln(out)
	}
	printSections(out, s.controller.sections())
	fmt.Fprintln(out, conclusion(s))
}

func printFinding(out io.Writer, f *model.Finding) {
	const indent = "             "
	labelled := func(label, text string) {
		if text != "" {
			printWrapped(out, fmt.Sprintf("  %-*s", len(indent)-2, label), indent, Printable(text))
		}
	}
	printWrapped(out, "", "  ", Printable(fmt.Sprintf("[%s] %s", f.Pattern, f.Summary)))
	labelled("State", standing(f))
	labelled("Severity", Judgement(f))
	labelled("Writer", Writers(f))
	labelled("Doubt", Doubt(f))
	labelled("Writes", extent(f))
	labelled("Lately", Remaining(f))
	if f.Owner != nil {
		labelled("Owner", f.Owner.Kind+" "+f.Owner.Name)
	}
	labelled("Cost", Cost(f.Cost))
	labelled("Follow-on", followOn(f))
	if why := NoDiff(f); why != "" {
		labelled("Latest", "No diff. "+why)
		printSent(out, f.DropExplanation, indent)
	} else {
		examples := Examples(f)
		fmt.Fprint(out, "  Latest\n")
		printChanges(out, ownChanges(f, examples[len(examples)-1]), indent)
	}
	label := "Fix"
	for _, step := range f.Advice.Steps {
		labelled(label, step)
		label = ""
	}
	for _, snippet := range f.Advice.Snippets {
		labelled("", snippet.Where)
		for line := range strings.SplitSeq(snippet.YAML, "\n") {
			fmt.Fprintf(out, "%s  %s\n", indent, Printable(line))
		}
	}
	fmt.Fprintln(out)
}

// WriteEntry prints one write of a feed with its diff, as --writes does.
func WriteEntry(out io.Writer, e model.Entry, isFirst bool) {
	w := *e.Write
	if w.Controller = e.Identity.String(); w.User != "" && model.AccountOf(w.User) == "" {
		w.Controller += " as " + w.User
	}
	if w.User = ""; e.Verb != model.VerbUpdate {
		w.Class, w.Cause = model.Class(e.Verb), model.Cause(cmp.Or(e.Refusal, "-"))
	}
	// These come from another process.
	w.Class, w.Cause = model.Class(Printable(string(w.Class))), model.Cause(Printable(string(w.Cause)))
	tableRenderer{}.write(out, &w, isFirst)
}
