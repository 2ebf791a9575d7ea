package oneshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"churn-exporter/internal/app/run"
	"churn-exporter/internal/app/serve"
	"churn-exporter/internal/detect/workqueue"
	"churn-exporter/internal/lib/interrupt"
	"churn-exporter/internal/lib/logging"
	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/file"
	"churn-exporter/internal/source/tap"
	"churn-exporter/internal/view/report"
)

// RunOptions say what to run behind the tap, and how often.
type RunOptions struct {
	Command []string
	Plan    run.Plan
	// Sources gives the cluster, the scope and the URL of the command's metrics.
	Sources serve.SourceOptions
}

func (o *RunOptions) validate() error {
	var problems []error
	if len(o.Command) == 0 {
		problems = append(problems, errors.New("run needs a command, as in: churn-exporter run -- go run ./cmd"))
	}
	problems = append(problems, needsDuration("--for", o.Plan.For, "2m"), needsDuration("--settle", o.Plan.Settle, "5s"))
	if o.Plan.Restarts < 0 {
		problems = append(problems, errors.New("--restarts must not be negative"))
	}
	return errors.Join(problems...)
}

func (o *RunOptions) hasMetrics() bool { return o.Sources.Controller.MetricsURL != "" }

// Run runs a command behind the tap.
type Run struct {
	*inspection
	options  RunOptions
	upstream *rest.Config
	filter   file.Filter
	activity *run.Activity
	wakes    *workqueue.Monitor
	// unclassified counts the updates whose earlier version the tap had not seen.
	unclassified int
}

// NewRun reports every mistake in the options at once. The command writes to common.Messages, which must allow concurrent writes.
func NewRun(common Options, opts RunOptions) (*Run, error) {
	logging.RouteKlog(common.Log)
	common.hasVerdict = true
	in, commonErr := newInspection(common)
	upstream, clusterErr := opts.Sources.Kubeconfig.Load(common.Version)
	wakes, urlErr := serve.NewWakes(opts.Sources.Controller.MetricsURL, true, in.pipeline, serve.Counters{Shed: in.report.Shed})
	r := &Run{
		inspection: in,
		options:    opts,
		upstream:   upstream,
		filter:     opts.Sources.Scope.Filter(),
		activity:   run.NewActivity(opts.Plan, in.config.Expected),
		wakes:      wakes,
	}
	return r, errors.Join(opts.validate(), commonErr, clusterErr, urlErr, r.filter.Validate())
}

// Run prints a report however the command ends. If ctx ends early, that covers what was seen so far.
func (r *Run) Run(ctx context.Context) error {
	began := time.Now()
	r.state.Advance(began)
	result, err := r.runBehindTap(ctx)
	r.controller = report.Controller{
		Requests:     r.activity.Requests(),
		AfterRestart: r.activity.AfterRestart(),
		Unsettled:    result.Unsettled,
		Given:        r.activity.Given(),
		Wakes:        new(r.wakes.Refresh()),
		WasRestarted: result.Restarted > 0,
		HidesRates:   r.options.Plan.Restarts > 0,
	}
	if r.options.Plan.Strict {
		r.controller.Wasted = r.activity.Wasted()
	}
	r.state.Advance(time.Now())
	r.report.Cover(began, time.Now(), r.unclassified, false)

	found := outcome{
		hotspots: []model.Hotspot{},
		findings: r.findingsOf(result),
		failure:  err,
		doubt:    result.Doubt,
	}
	if r.filter.LeavesOutAll() {
		found.doubt = errors.Join(errors.New(strings.Join(r.filter.Notes(), "\n")), result.Doubt)
	}
	// A hotspot says why it is not a finding, which would be misleading for a command that was not tested.
	if !r.controller.HidesRates && err == nil && found.doubt == nil {
		found.hotspots = slices.DeleteFunc(r.state.Hotspots(model.Filter{}), func(h model.Hotspot) bool { return !r.activity.IsCommand(h.Controller) })
	}
	if err == nil {
		found.notes = slices.Concat(result.Notes, r.notes(), r.filter.Notes())
	}
	return r.conclude(found)
}

// ownFindings leaves out what only other parties do.
func (r *Run) ownFindings() []model.Finding {
	return slices.DeleteFunc(r.state.Raised(), func(f model.Finding) bool { return !slices.ContainsFunc(f.Controllers, r.activity.IsCommand) })
}

func isAboutWrites(f model.Finding) bool {
	return f.Pattern != model.WakeStorm && f.Pattern != model.ReadLoop
}

func (r *Run) writeLoops() []model.Finding {
	return slices.DeleteFunc(r.ownFindings(), func(f model.Finding) bool { return !isAboutWrites(f) })
}

// findingsOf leaves out the loops that only the restarts made. If every start settled, no process
// kept writing, and what each wrote again is in the rows.
func (r *Run) findingsOf(result run.Result) []model.Finding {
	if result.Restarted == 0 || result.Unsettled != nil {
		return r.ownFindings()
	}
	return slices.DeleteFunc(r.ownFindings(), func(f model.Finding) bool {
		cameBeforeRestart := slices.ContainsFunc(result.LoopsBeforeRestart, func(loop model.Finding) bool { return loop.ID == f.ID })
		return isAboutWrites(f) && !cameBeforeRestart
	})
}

func (r *Run) notes() (notes []string) {
	wakes := r.controller.Wakes
	if wakes.QueuesUnseen != "" && slices.ContainsFunc(wakes.Items, model.Wake.Repeats) {
		notes = append(notes, wakes.QueuesUnseen)
	}
	plan := r.options.Plan
	if span := r.config.Thresholds.MinSpan; plan.Restarts == 0 && plan.For < span {
		notes = append(notes, fmt.Sprintf("A finding needs writes over %s, which is longer than --for. --restarts and --strict need no time.", span))
	}
	if r.unclassified > 0 {
		notes = append(notes, fmt.Sprintf("%s could not be classified, as the command had not read the version before. --restarts shows what it sends again.",
			words.Count(r.unclassified, "update")))
	}
	if empty := run.EmptyResources(r.controller.Given); len(empty) > 0 {
		notes = append(notes, fmt.Sprintf("The command was given no objects of %s, so it may have had nothing to reconcile. Apply a sample first.",
			strings.Join(empty, ", ")))
	}
	return notes
}

// runBehindTap leaves nothing running, and no kubeconfig.
func (r *Run) runBehindTap(ctx context.Context) (run.Result, error) {
	secondInterrupt, release := interrupt.Second(ctx)
	defer release()
	folder, err := os.MkdirTemp("", "churn-exporter-run-")
	if err != nil {
		return run.Result{}, err
	}
	defer os.RemoveAll(folder)

	trial := &run.Trial{
		Plan:     r.options.Plan,
		Activity: r.activity,
		Command: &run.Command{
			Args:       r.options.Command,
			Kubeconfig: filepath.Join(folder, "kubeconfig"),
			Input:      run.Input(r.In, r.options.Plan.Restarts > 0),
			Output:     r.Messages,
			ForceStop:  secondInterrupt.Done(),
			TempDir:    folder,
		},
		WriteLoops: r.writeLoops,
		Say:        func(line string) { fmt.Fprintln(r.Messages, "churn-exporter:", report.Printable(line)) },
	}
	if r.options.hasMetrics() {
		trial.Queues = r.wakes.Status
	}

	// After Ctrl-C, the command still needs the API server to shut down.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	var servers errgroup.Group
	var result run.Result
	proxy, err := r.startTaps(serving, &servers, trial)
	if err == nil {
		servers.Go(func() error { return r.wakes.Run(serving) })
		result, err = trial.Run(ctx)
		r.unclassified = proxy.Unclassified()
	}
	stop()
	return result, errors.Join(err, servers.Wait())
}

// startTaps completes the trial, and returns the command's tap.
func (r *Run) startTaps(ctx context.Context, servers *errgroup.Group, trial *run.Trial) (*tap.Tap, error) {
	proxy, err := r.startTap(ctx, servers, trial.Command.Kubeconfig, tap.Options{
		Sink:            r.activity.WithoutStartupReads(r.pipeline),
		Observers:       []tap.Observer{r.activity, r.wakes},
		Listed:          r.activity.Listed,
		NameByUserAgent: true,
		Takes:           r.filter.Selects,
		Shed:            r.report.Shed,
	})
	trial.Tap = proxy
	if err != nil || trial.Ready == "" {
		return proxy, err
	}
	// The --ready command gets a tap that reports nothing. It then reaches the
	// cluster that --kubeconfig and --context chose, without counting as the command.
	ready := *trial.Command
	ready.Args = []string{"sh", "-c", trial.Ready}
	ready.Kubeconfig += "-ready"
	ready.Input = nil
	trial.ReadyCommand = &ready
	_, err = r.startTap(ctx, servers, ready.Kubeconfig, tap.Options{
		Sink:  r.pipeline,
		Takes: func(model.Object) bool { return false },
		Shed:  func(model.ShedReason) {},
	})
	return proxy, err
}

// startTap serves a tap on loopback until ctx ends, and writes a kubeconfig that leads to it.
func (r *Run) startTap(ctx context.Context, servers *errgroup.Group, kubeconfig string, opts tap.Options) (*tap.Tap, error) {
	opts.Address = "127.0.0.1:0"
	opts.Upstream = r.upstream
	opts.InjectCredentials = true
	opts.Log = r.Log
	proxy, err := tap.New(opts)
	if err != nil {
		return nil, err
	}
	if err := proxy.Listen(ctx); err != nil {
		return nil, err
	}
	servers.Go(func() error { return proxy.Run(ctx) })
	contextName, namespace := r.options.Sources.Kubeconfig.Current()
	return proxy, proxy.WriteKubeconfig(kubeconfig, contextName, namespace)
}
