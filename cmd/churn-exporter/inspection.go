package main

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"

	"churn-exporter/internal/config"
	"churn-exporter/internal/pipeline"
	"churn-exporter/internal/record"
	"churn-exporter/internal/report"
)

// inspection is one run of analyze, check or run, from its first write to its report.
type inspection struct {
	report   *report.Report
	state    *pipeline.State
	pipeline *pipeline.Pipeline
	failOn   record.Severity
	// controller is filled in before finish. isOwn, if set, keeps out of the report what only other parties do.
	controller report.Controller
	isOwn      func(controller string) bool
	// crowdedOut counts the loops and findings that there was no room for.
	crowdedOut atomic.Int64
}

func newInspection(cmd *cobra.Command, cfg config.Config, common *commonFlags, flags *reportFlags) *inspection {
	in := &inspection{report: report.New(cmd.OutOrStdout(), report.Format(flags.output), flags.writes), failOn: record.Severity(flags.failOn)}
	in.report.Version = version
	in.state = pipeline.NewState(cfg, pipeline.StateOptions{
		Whole: true,
		Evicted: func(from pipeline.Store) {
			if from == pipeline.StoreFindings || from == pipeline.StoreTracks {
				in.crowdedOut.Add(1)
			}
		},
	})
	in.report.Identify = in.state.Identify
	in.pipeline = pipeline.New(in.state, in.report, common.showValues)
	return in
}

func (in *inspection) status() string {
	updates, _ := in.report.Counts()
	return report.Count(updates, "update") + ", " + report.Count(len(in.state.Raised()), "finding")
}

func (in *inspection) findings() []record.Finding {
	return slices.DeleteFunc(in.state.Raised(), func(f record.Finding) bool { return in.isOwn != nil && !slices.ContainsFunc(f.Controllers, in.isOwn) })
}

// finish prints the report, then the notes on standard error, where they are seen last.
func (in *inspection) finish(cmd *cobra.Command, notes []string) error {
	if _, shed := in.report.Counts(); shed > 0 {
		notes = append(notes, fmt.Sprintf("%d objects, events or admission reviews were past the limits, and were not counted.", shed))
	}
	if in.crowdedOut.Load() > 0 {
		notes = append(notes, "More was churning than can be followed at once, so findings or some of their objects may be missing. Narrow the run with --namespaces or --resources.")
	}
	findings := in.findings()
	hotspots := slices.DeleteFunc(in.state.Hotspots(record.Filter{}), func(h record.Hotspot) bool { return in.isOwn != nil && !in.isOwn(h.Controller) })
	in.report.Add(in.controller)
	in.report.Accept(in.state.Accepted(record.Filter{}))
	if err := in.report.Finish(findings, hotspots, notes); err != nil {
		return err
	}
	for _, note := range notes {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", report.Printable(note))
	}
	if in.controller.Fails() || slices.ContainsFunc(findings, func(f record.Finding) bool { return f.Severity == record.Warning || in.failOn == record.Info }) {
		return errFindings
	}
	return nil
}
