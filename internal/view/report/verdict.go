package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// Result is a verdict in one word. Each has its own exit code.
type Result string

// The results.
const (
	Pass         Result = "pass"
	Fail         Result = "fail"
	Inconclusive Result = "inconclusive"
)

// Verdict says whether what was inspected passes, and why.
type Verdict struct {
	Result Result
	// Reasons holds whole sentences. It is empty for a pass.
	Reasons []string
	// findings holds those that fail the run.
	findings []model.Finding
	// comparison is nil without a baseline.
	comparison *Comparison
}

// Judge fails on each write that nothing allows, and on each finding of at least the given severity.
// If baseline is not nil, what it has does not fail, and c's rows are marked accordingly.
func Judge(c Controller, findings []model.Finding, failOn model.Severity, baseline *Saved) Verdict {
	v := Verdict{Result: Pass}
	if baseline != nil {
		v.comparison = compareWith(baseline, c, findings)
	}
	v.Reasons = c.failures()
	for _, f := range findings {
		isSevere := f.Severity == model.Warning || failOn == model.Info
		isNew := v.comparison == nil || slices.Contains(v.comparison.New, findingKey(&f))
		if isSevere && isNew {
			v.findings = append(v.findings, f)
		}
	}
	if len(v.findings) > 0 {
		v.Reasons = append(v.Reasons, words.Count(len(v.findings), "finding")+".")
	}
	if len(v.Reasons) > 0 {
		v.Result = Fail
	}
	return v
}

// MakeInconclusive puts the lines of an error before any other reasons.
func (v *Verdict) MakeInconclusive(cause error) {
	var reasons []string
	for line := range strings.Lines(cause.Error()) {
		reasons = append(reasons, strings.TrimRight(line, ".\n")+".")
	}
	v.Result = Inconclusive
	v.Reasons = append(reasons, v.Reasons...)
	if v.comparison != nil {
		// What did not show may only have lacked the chance.
		v.comparison.Gone = []string{}
	}
}

// headline returns a line such as "FAIL: 2 writes after a restart."
func (v *Verdict) headline() string {
	if len(v.Reasons) == 0 {
		return strings.ToUpper(string(v.Result))
	}
	return strings.ToUpper(string(v.Result)) + ": " + strings.Join(v.Reasons, " ")
}

// decidingSections returns the writes and the findings that decided the verdict, and how they compare with the baseline.
func (c Controller) decidingSections() []section {
	findings := section{title: "Findings that fail the run"}
	for _, f := range c.Verdict.findings {
		findings.sentences = append(findings.sentences, fmt.Sprintf("[%s] %s", f.Pattern, f.Summary))
	}
	return slices.Concat(c.failingSections(), []section{findings}, c.Verdict.comparison.sections())
}

// printVerdict opens a report for a person, if it has a verdict.
func printVerdict(out io.Writer, format renderer, c Controller) {
	if c.Verdict == nil {
		return
	}
	switch format.(type) {
	case tableRenderer:
		printWrapped(out, "", "  ", c.Verdict.headline())
		fmt.Fprintln(out)
		printSections(out, c.decidingSections())
	case markdownRenderer:
		fmt.Fprintf(out, "## %s\n", prose(c.Verdict.headline()))
		sectionsMarkdown(out, c.decidingSections())
		fmt.Fprintln(out)
	}
}

// verdictJSON prints members of an object that has more to follow.
func verdictJSON(out io.Writer, v *Verdict) {
	if v == nil {
		return
	}
	fmt.Fprintf(out, `  "verdict": %q`, v.Result)
	printNextMember(out, "reasons", append([]string{}, v.Reasons...))
	if v.comparison != nil {
		printNextMember(out, "baseline", v.comparison)
	}
	fmt.Fprint(out, ",\n")
}

// conclusion sums up a report in one line. It never says "No findings" of a command that was not tested.
func conclusion(s summary) string {
	if v := s.controller.Verdict; v != nil && v.Result == Inconclusive {
		return "The run is inconclusive."
	}
	failures := s.controller.failures()
	if len(failures) > 0 && len(s.findings) == 0 {
		// "No findings" would read as a pass.
		return "FAIL: " + strings.Join(failures, " ")
	}
	return strings.Join(append([]string{closing(s)}, failures...), " ")
}
