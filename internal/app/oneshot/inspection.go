// Package oneshot runs analyze, check and run: each feeds a pipeline for a while, and ends with a report.
package oneshot

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rs/zerolog"

	"churn-exporter/internal/config"
	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
	"churn-exporter/internal/pipeline"
	"churn-exporter/internal/view/report"
)

// ErrFindings ends an inspection whose report fails it.
var ErrFindings = errors.New("there are findings")

// Options are those of every inspection.
type Options struct {
	Version, ConfigFile string
	ShowValues          bool
	Format              report.Format
	// ListWrites adds every update to the report.
	ListWrites bool
	// FailOn is the lowest severity that leads to ErrFindings.
	FailOn model.Severity
	// BaselineFile, if set, names an earlier JSON report. What that has does not lead to ErrFindings.
	BaselineFile string

	In io.Reader
	// Out gets the report, and Messages the progress and the warnings.
	Out, Messages io.Writer
	Log           zerolog.Logger

	// hasVerdict is set by the commands whose report opens with its verdict.
	hasVerdict bool
}

func (o *Options) validate() error {
	var problems []error
	switch {
	case slices.Contains(report.Formats(), o.Format):
	case !o.hasVerdict:
		problems = append(problems, fmt.Errorf("--output is %q, not table, json or markdown", o.Format))
	case o.Format != report.JUnit:
		problems = append(problems, fmt.Errorf("--output is %q, not table, json, markdown or junit", o.Format))
	}
	if o.FailOn != model.Info && o.FailOn != model.Warning {
		problems = append(problems, fmt.Errorf("--fail-on is %q, not info or warning", o.FailOn))
	}
	return errors.Join(problems...)
}

// inspection is what they share, from the first write to the report.
type inspection struct {
	Options
	config   config.Config
	report   *report.Report
	state    *pipeline.State
	pipeline *pipeline.Pipeline
	// baseline is nil without a BaselineFile.
	baseline *report.Saved
	// controller is filled in before finish or conclude.
	controller report.Controller
}

// newInspection returns one even with an error, so that other mistakes can be reported with it.
func newInspection(opts Options) (*inspection, error) {
	cfg, configErr := config.Load(opts.ConfigFile)
	in := &inspection{Options: opts, config: cfg, report: report.New(opts.Out, opts.Format, opts.ListWrites)}
	in.state = pipeline.NewState(cfg, pipeline.StateOptions{Whole: true})
	in.report.Version = opts.Version
	in.report.Directory = in.state
	in.pipeline = pipeline.New(in.state, in.report, opts.ShowValues)
	return in, errors.Join(configErr, in.loadBaseline(), opts.validate())
}

func (in *inspection) loadBaseline() error {
	if in.BaselineFile == "" {
		return nil
	}
	baseline, err := report.LoadSaved(in.BaselineFile)
	if err != nil {
		return fmt.Errorf("--baseline: %w", err)
	}
	in.baseline = baseline
	// A verdict has its own comparison, without rates, which restarts distort.
	if !in.hasVerdict {
		in.report.CompareWith(baseline)
	}
	return nil
}

func (in *inspection) status() string {
	updates, _ := in.report.Counts()
	return words.Count(updates, "update") + ", " + words.Count(len(in.state.Raised()), "finding")
}

// outcome is what an inspection has found.
type outcome struct {
	findings []model.Finding
	hotspots []model.Hotspot
	notes    []string
	// failure makes the inspection inconclusive whatever it found, and doubt only if it would otherwise pass.
	failure, doubt error
}

// finish concludes with all the findings and hotspots that there are.
// unseen, if not nil, says what the source may have missed, and turns a pass into errInconclusive.
func (in *inspection) finish(notes []string, unseen error) error {
	unseen = cmp.Or(unseen, in.whyInconclusive())
	if unseen != nil {
		in.report.MarkInconclusive()
	}
	err := in.conclude(outcome{findings: in.state.Raised(), hotspots: in.state.Hotspots(model.Filter{}), notes: slices.Concat(notes, in.shortPeriodNote())})
	if err == nil && unseen != nil {
		return fmt.Errorf("%w: %w", errInconclusive, unseen)
	}
	return err
}

// conclude prints the report, and then the notes on standard error, where they are seen last.
// It returns nil for a pass, ErrFindings for a failure, and otherwise what made the inspection inconclusive.
func (in *inspection) conclude(o outcome) error {
	notes := slices.Concat(o.notes, in.limitNotes())
	verdict := report.Judge(in.controller, o.findings, in.FailOn, in.baseline)
	cause := o.failure
	if cause == nil && verdict.Result == report.Pass {
		cause = o.doubt
	}
	if cause != nil {
		verdict.MakeInconclusive(cause)
	} else if o.doubt != nil {
		notes = append(notes, fmt.Sprintf("There may be more to find: %v.", o.doubt))
	}
	if in.hasVerdict {
		in.controller.Verdict = &verdict
	}

	in.report.Add(in.controller)
	in.report.Accept(in.state.Accepted(model.Filter{}))
	if err := in.report.Finish(o.findings, o.hotspots, notes); err != nil {
		return errors.Join(cause, err)
	}
	for _, note := range notes {
		fmt.Fprintln(in.Messages, "warning:", report.Printable(note))
	}
	if verdict.Result == report.Fail {
		return ErrFindings
	}
	return cause
}

// limitNotes says what there was no room for.
func (in *inspection) limitNotes() (notes []string) {
	if _, shed := in.report.Counts(); shed > 0 {
		notes = append(notes, fmt.Sprintf("%d objects, events or admission reviews were past the limits, and were not counted.", shed))
	}
	if in.state.MayHaveMissed() {
		notes = append(notes, "More was churning than can be followed at once, so findings or some of their objects may be missing. Narrow the run with --namespaces or --resources.")
	}
	return notes
}
