package oneshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	ui "churn-exporter/internal/http"
	"churn-exporter/internal/lib/interrupt"
	"churn-exporter/internal/lib/listen"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/file"
	"churn-exporter/internal/view/terminal"
)

// analyzeHeapBytes keeps the collector from doubling a heap that the file source's own limits have filled.
const analyzeHeapBytes = 440 << 20

// AnalyzeOptions say what to read.
type AnalyzeOptions struct {
	// Files may name directories, and - for standard input.
	Files  []string
	Replay file.Options
	// Browse serves the pages on the result at Address, after the report.
	Browse  bool
	Address string
}

func (o *AnalyzeOptions) validate() error {
	var problems []error
	if len(o.Files) == 0 {
		problems = append(problems, errors.New("analyze needs a file, or - for standard input"))
	}
	if o.Browse && !listen.IsLoopback(o.Address) {
		problems = append(problems, fmt.Errorf("--ui.listen-address %q is not on loopback, such as 127.0.0.1:9781, and would show object contents to the network", o.Address))
	}
	return errors.Join(append(problems, o.Replay.Validate())...)
}

// Analysis reads saved input.
type Analysis struct {
	*inspection
	options AnalyzeOptions
	inputs  *inputs
}

// NewAnalysis reports every mistake in the options at once.
func NewAnalysis(common Options, opts AnalyzeOptions) (*Analysis, error) {
	in, commonErr := newInspection(common)
	files, filesErr := findInputs(opts.Files, common.In)
	return &Analysis{in, opts, files}, errors.Join(filesErr, commonErr, opts.validate())
}

// Run reads it all and reports. With Browse, it then serves until ctx ends.
func (a *Analysis) Run(ctx context.Context) error {
	var server *listen.Server
	if a.options.Browse {
		// Listen first, so that a port in use does not waste a long run.
		var err error
		server, err = listen.Bind(ctx, listen.Options{Address: a.options.Address, Log: a.Log})
		if err != nil {
			return fmt.Errorf("--ui.listen-address: %w", err)
		}
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(analyzeHeapBytes))
	}
	result, err := a.read(ctx)
	if err != nil {
		return err
	}
	a.report.Cover(result.From, result.To, result.Unclassified, result.FilteredOut)
	outcome := a.finish(result.Notes, result.Inconclusive)
	isReported := outcome == nil || errors.Is(outcome, ErrFindings) || errors.Is(outcome, errInconclusive)
	if server == nil || !isReported {
		return outcome
	}
	return cmp.Or(a.browse(ctx, server, &ui.Saved{Covered: a.report.Covered(), Notes: result.Notes}, result.IsAuditLog), outcome)
}

func (a *Analysis) read(ctx context.Context) (file.Result, error) {
	if a.inputs.isPipe {
		// Ctrl-C also ends the kubectl that feeds the pipe, and then the report is wanted.
		ctx = context.WithoutCancel(ctx)
	}
	opts := a.options.Replay
	opts.Progress = a.inputs.setJudged
	opts.Listed = a.pipeline.Listed
	a.inputs.beforeRead = a.report.Flush
	defer terminal.ShowProgress(a.Messages, 0, func() string { return a.inputs.progress() + ": " + a.status() })()
	result, err := file.Run(ctx, a.inputs.files, opts, a.pipeline)
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	return result, err
}

func (a *Analysis) browse(ctx context.Context, server *listen.Server, saved *ui.Saved, seesDropped bool) error {
	if ctx.Err() != nil {
		// That Ctrl-C was for the command that fed the pipe.
		second, release := interrupt.Second(ctx)
		defer release()
		ctx = second
	}
	a.state.Conclude()
	fmt.Fprintf(a.Messages, "Serving the result on http://%s until Ctrl-C.\n", server.Address())
	return server.Run(ctx, ui.New(ui.Options{
		State: a.state, Saved: saved, Now: func() time.Time { return saved.To },
		Coverage: func() []model.Coverage { return nil }, Ready: func() bool { return true },
		Version: a.Version, Admission: seesDropped, ShowValues: a.ShowValues, Loopback: true, Log: a.Log,
	}))
}
