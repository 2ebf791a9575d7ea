package main

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"
)

// verdict is a measurement beside its target.
type verdict struct {
	what          string
	value, target float64
	atLeast       bool
}

// met is false for a ratio to zero, which says that the run was too short.
func (v verdict) met() bool {
	if math.IsNaN(v.value) || math.IsInf(v.value, 0) {
		return false
	}
	if v.atLeast {
		return v.value >= v.target
	}
	return v.value <= v.target
}

type verdicts []verdict

func (vs *verdicts) atMost(what string, value, target float64) {
	*vs = append(*vs, verdict{what: what, value: value, target: target})
}

func (vs *verdicts) atLeast(what string, value, target float64) {
	*vs = append(*vs, verdict{what: what, value: value, target: target, atLeast: true})
}

// report prints the verdicts, and returns an error if any target was missed.
func (vs verdicts) report(w io.Writer) error {
	rows := []string{"measure\tmeasured\ttarget\t"}
	missed := 0
	for _, v := range vs {
		bound := "at most"
		outcome := "ok"
		if v.atLeast {
			bound = "at least"
		}
		if !v.met() {
			outcome = fmt.Sprintf("MISSED by %.0f%%", 100*math.Abs(v.value/v.target-1))
			missed++
		}
		rows = append(rows, fmt.Sprintf("%s\t%.3g\t%s %g\t%s", v.what, v.value, bound, v.target, outcome))
	}
	if len(vs) > 0 {
		printTable(w, "Targets", rows)
	}
	if missed > 0 {
		return fmt.Errorf("missed %d of %d targets", missed, len(vs))
	}
	return nil
}

// printTable aligns rows whose cells are separated by tabs.
func printTable(w io.Writer, title string, rows []string) {
	fmt.Fprintf(w, "\n%s\n", title)
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "  %s\n", strings.Join(rows, "\n  "))
	_ = table.Flush()
}
