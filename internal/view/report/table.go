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
	printHotspots(out, s)
	printAccepted(out, s)
	if len(s.rows) > 0 {
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "CONTROLLER\tRESOURCE\tNO-OP\tTIMESTAMP-ONLY\tMETADATA-ONLY\tREAL")
		for _, r := range s.rows {
			fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%d\n", Printable(r.controller), Printable(r.resource), r.ByClass[0], r.ByClass[1], r.ByClass[2], r.ByClass[3])
		}
		table.Flush()
		fmt.Fprintln(out)
	}
	printSections(out, s.controller.sections())
	fmt.Fprintln(out, conclusion(s))
}

func printFinding(out io.Writer, f *model.Finding) {
	const indent = "             "
	item := func(label, text string) {
		printWrapped(out, fmt.Sprintf("  %-*s", len(indent)-2, label), indent, text)
	}
	printWrapped(out, "", "  ", fmt.Sprintf("[%s] %s", f.Pattern, f.Summary))
	item("Also on", strings.Join(f.AlsoOn, ", "))
	item("Status", status(f))
	item("Severity", severity(f))
	item("Writer", writerLine(f))
	item("Note", joinPresent(" ", restorer(f), Caveat(f)))
	item("Rate", rateAndPeriod(f))
	item("Lately", Remaining(f))
	item("Owner", owner(f.Owner))
	item("Cost", Cost(f.Cost))
	item("Sets off", followOn(f))
	if why := NoDiff(f); why != "" {
		item("Latest", "No diff. "+why)
		printSent(out, f.DropExplanation, indent)
	} else {
		examples := Examples(f)
		fmt.Fprint(out, "  Latest\n")
		printChanges(out, ownChanges(f, examples[len(examples)-1]), indent)
	}
	printAdvice(out, fmt.Sprintf("  %-*s", len(indent)-2, "Fix"), indent, f.Advice)
	fmt.Fprintln(out)
}

// printAdvice begins its first line with first, and the others with indent.
func printAdvice(out io.Writer, first, indent string, advice model.Advice) {
	for _, step := range advice.Steps {
		printWrapped(out, first, indent, step)
		first = indent
	}
	for _, snippet := range advice.Snippets {
		printWrapped(out, indent, indent, snippet.Where)
		for line := range strings.SplitSeq(snippet.YAML, "\n") {
			fmt.Fprintf(out, "%s  %s\n", indent, Printable(line))
		}
	}
}

// WriteEntry prints one write of a feed with its diff, as --writes does.
func WriteEntry(out io.Writer, e model.Entry, isFirst bool) {
	w := *e.Write
	w.Controller = e.Identity.String()
	if w.User != "" && model.AccountOf(w.User) == "" {
		w.Controller += " as " + w.User
	}
	// The name above already says who the user is.
	w.User = ""
	if e.Verb != model.VerbUpdate {
		w.Class = model.Class(e.Verb)
		w.Cause = model.Cause(cmp.Or(e.Refusal, "-"))
	}
	// These come from another process.
	w.Class = model.Class(Printable(string(w.Class)))
	w.Cause = model.Cause(Printable(string(w.Cause)))
	tableRenderer{}.write(out, &w, isFirst)
}
