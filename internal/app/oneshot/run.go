package oneshot

import (
	"context"
	"errors"
	"fmt"
	"os"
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
	// Strict also fails on any wasted write but a heartbeat.
	Strict bool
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

// Run runs a command behind the tap.
type Run struct {
	*inspection
	options  RunOptions
	upstream *rest.Config
	filter   file.Filter
	activity *run.Activity
	wakes    *workqueue.Monitor
}

// NewRun reports every mistake in the options at once. The command writes to common.Messages, which must allow concurrent writes.
func NewRun(common Options, opts RunOptions) (*Run, error) {
	logging.RouteKlog(common.Log)
	in, commonErr := newInspection(common)
	r := &Run{inspection: in, options: opts, filter: opts.Sources.Scope.Filter(), activity: run.NewActivity(opts.Plan)}
	r.isOwn = r.activity.IsCommand
	var clusterErr, urlErr error
	r.upstream, clusterErr = opts.Sources.Kubeconfig.Load(common.Version)
	r.wakes, urlErr = serve.NewWakes(opts.Sources.Controller.MetricsURL, true, in.pipeline, serve.Counters{Shed: in.report.Shed})
	return r, errors.Join(opts.validate(), commonErr, clusterErr, urlErr, r.filter.Validate())
}

// Run reports what it has seen so far if ctx ends early.
func (r *Run) Run(ctx context.Context) error {
	proxy, err := tap.New(tap.Options{
		Address: "127.0.0.1:0", Upstream: r.upstream, InjectCredentials: true, Log: r.Log,
		Sink: r.pipeline, Observers: []tap.Observer{r.activity, r.wakes}, Takes: r.filter.TakesFromTap, Shed: r.report.Shed,
	})
	if err != nil {
		return err
	}
	began := time.Now()
	r.state.Advance(began)
	result, err := r.runBehind(ctx, proxy)
	r.state.Advance(time.Now())
	r.report.Cover(began, time.Now(), proxy.Unclassified(), false)

	r.controller = report.Controller{Requests: r.activity.Requests(), AfterRestart: r.activity.AfterRestart(), Unsettled: result.Unsettled, Wakes: new(r.wakes.Refresh())}
	if r.options.Strict {
		r.controller.Wasted = r.activity.Wasted()
	}
	if !r.controller.Fails() && len(r.findings()) == 0 {
		// "No findings" is not said of a command that failed, or was not looked at.
		if err == nil && r.filter.LeavesOutAll() {
			err = errors.New(strings.Join(r.filter.Notes(), "\n"))
		}
		if err := errors.Join(err, result.Doubt); err != nil {
			return err
		}
	}
	reportErr := r.finish(slices.Concat(result.Notes, r.notes(proxy.Unclassified()), r.filter.Notes()))
	if err != nil {
		return err
	}
	return reportErr
}

func (r *Run) notes(unclassified int) (notes []string) {
	wakes, plan := r.controller.Wakes, r.options.Plan
	if wakes.QueuesUnseen != "" && (r.options.Sources.Controller.MetricsURL != "" || slices.ContainsFunc(wakes.Items, model.Wake.Repeats)) {
		notes = append(notes, wakes.QueuesUnseen)
	}
	if span := r.config.Thresholds.MinSpan; plan.Restarts == 0 && plan.For < span {
		notes = append(notes, fmt.Sprintf("A finding needs writes over %s, which is longer than --for. --restarts and --strict need no time.", span))
	}
	if unclassified > 0 {
		notes = append(notes, fmt.Sprintf("%s could not be classified, as the command had not read the version before. --restarts shows what it sends again.", words.Count(unclassified, "update")))
	}
	return notes
}

func isAboutWrites(f model.Finding) bool {
	return f.Pattern != model.WakeStorm && f.Pattern != model.ReadLoop
}

// runBehind leaves nothing running, and no kubeconfig.
func (r *Run) runBehind(ctx context.Context, proxy *tap.Tap) (run.Result, error) {
	secondInterrupt, release := interrupt.Second(ctx)
	defer release()
	folder, err := os.MkdirTemp("", "churn-exporter-run-")
	if err != nil {
		return run.Result{}, err
	}
	defer os.RemoveAll(folder)
	if err := proxy.Listen(ctx); err != nil {
		return run.Result{}, err
	}
	t := &run.Trial{
		Plan: r.options.Plan, Tap: proxy, Activity: r.activity,
		Loops: func() bool { return slices.ContainsFunc(r.findings(), isAboutWrites) },
		Say:   func(line string) { fmt.Fprintln(r.Messages, "churn-exporter:", report.Printable(line)) },
		Command: &run.Command{
			Args: r.options.Command, Env: run.Environment(folder), TempDir: folder, ForceStop: secondInterrupt.Done(),
			Input: run.Input(r.In, r.options.Plan.Restarts > 0), Output: r.Messages,
		},
	}

	// After Ctrl-C, the command still needs the API server to shut down.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	var group errgroup.Group
	group.Go(func() error { return proxy.Run(serving) })
	group.Go(func() error { return r.wakes.Run(serving) })
	var result run.Result
	contextName, namespace := r.options.Sources.Kubeconfig.Current()
	if err = proxy.WriteKubeconfig(run.Kubeconfig(folder), contextName, namespace); err == nil {
		result, err = t.Run(ctx)
	}
	stop()
	return result, errors.Join(err, group.Wait())
}
