package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"churn-exporter/internal/command"
	"churn-exporter/internal/config"
	"churn-exporter/internal/record"
	"churn-exporter/internal/replay"
	"churn-exporter/internal/report"
	"churn-exporter/internal/tap"
	"churn-exporter/internal/trial"
	"churn-exporter/internal/wake"
)

type runFlags struct {
	common  commonFlags
	cluster clusterFlags
	output  reportFlags
	plan    trial.Plan
	strict  bool
}

func newRunCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run a controller behind a proxy, and report what it sends and what wakes it",
		Long: `Run a command with KUBECONFIG pointing at a proxy, and report what it writes in vain, what it
reads outside its cache and what wakes it. The command's output goes to standard error.
Exits 0 if all is well, 1 on a finding or a write after a restart, and 2 on an error.`,
		Example: `  # A correct controller that starts on a settled cluster writes nothing
  churn-exporter run --restarts 2 -- go run ./cmd

  # Why is its workqueue so busy?
  churn-exporter run --for 1m --workqueue.metrics-url http://127.0.0.1:8080/metrics -- make run`,
		RunE: func(cmd *cobra.Command, args []string) error { return runCommand(cmd, args, &f) },
	}
	set := cmd.Flags()
	set.SetInterspersed(false)
	set.DurationVar(&f.plan.For, "for", 2*time.Minute, "how long each start may run from its first request, and how long to wait for that request")
	set.IntVar(&f.plan.Restarts, "restarts", 0, "restart the command this `many` times once it has settled, and fail on any write after that")
	set.DurationVar(&f.plan.Settle, "settle", 5*time.Second, "how long without a write counts as settled")
	registerStrict(set, &f.strict)
	f.cluster.controller.registerMetricsURL(set)
	f.output.register(set)
	f.common.register(set, "error")
	set.Lookup("resources").Usage = "only these `names` or globs, such as deployments.apps or '*.cert-manager.io' (default: all)"
	f.cluster.registerKubeconfig(set)
	return cmd
}

func (f *runFlags) validate(args []string) error {
	var problems []error
	if len(args) == 0 {
		problems = append(problems, errors.New("run needs a command, as in: churn-exporter run -- go run ./cmd"))
	}
	if f.plan.For <= 0 {
		problems = append(problems, errors.New("--for must be above zero, such as 2m"))
	}
	if f.plan.Settle <= 0 {
		problems = append(problems, errors.New("--settle must be above zero, such as 5s"))
	}
	if f.plan.Restarts < 0 {
		problems = append(problems, errors.New("--restarts must not be negative"))
	}
	return errors.Join(append(problems, f.output.validate())...)
}

func runCommand(cmd *cobra.Command, args []string, flags *runFlags) error {
	stderr := zerolog.SyncWriter(cmd.ErrOrStderr())
	log, logErr := newLogger(stderr, flags.common.logLevel, flags.common.logFormat)
	routeKlog(log)
	cfg, configErr := config.Load(flags.common.config)
	restConfig, clusterErr := loadKubeconfig(&flags.cluster)
	in, activity := newInspection(cmd, cfg, &flags.common, &flags.output), trial.NewActivity(flags.plan)
	in.isOwn = activity.IsCommand
	wakes, urlErr := newWakes(&flags.cluster.controller, true, in.pipeline, sourceCounters{shed: in.report.Shed})
	filter := &replay.Filter{
		Namespaces: flags.common.namespaces, ExcludeNamespaces: flags.common.excludeNamespaces,
		Resources: flags.common.resources, ExcludeResources: flags.common.excludeResources,
	}
	if err := errors.Join(flags.validate(args), logErr, configErr, clusterErr, urlErr, filter.Validate()); err != nil {
		return err
	}

	proxy, err := tap.New(tap.Options{
		Address: "127.0.0.1:0", Upstream: restConfig, Lend: true, Log: log,
		Sink: in.pipeline, Observers: []tap.Observer{activity, wakes}, Takes: filter.TakesFromTap, Shed: in.report.Shed,
	})
	if err != nil {
		return err
	}
	t := &trial.Trial{
		Plan: flags.plan, Tap: proxy, Activity: activity, Loops: func() bool { return slices.ContainsFunc(in.findings(), isAboutWrites) },
		Say:     func(line string) { fmt.Fprintln(stderr, "churn-exporter:", report.Printable(line)) },
		Command: &command.Command{Args: args, Input: command.Input(cmd.InOrStdin(), flags.plan.Restarts > 0), Output: stderr},
	}
	began := time.Now()
	in.state.Advance(began)
	result, err := runBehind(cmd.Context(), proxy, t, wakes, &flags.cluster)
	in.state.Advance(time.Now())
	in.report.Cover(began, time.Now(), proxy.Unclassified())

	in.controller = report.Controller{Requests: activity.Requests(), AfterRestart: activity.AfterRestart(), Unsettled: result.Unsettled, Wakes: new(wakes.Refresh())}
	if flags.strict {
		in.controller.Wasted = activity.Wasted()
	}
	if !in.controller.Fails() && len(in.findings()) == 0 {
		// "No findings" is not said of a command that failed.
		if err := errors.Join(err, result.Excused); err != nil {
			return err
		}
	}
	if unseen := in.controller.Wakes.QueuesUnseen; unseen != "" && (flags.cluster.controller.metricsURL != "" || slices.ContainsFunc(in.controller.Wakes.Items, record.Wake.Repeats)) {
		result.Notes = append(result.Notes, unseen)
	}
	if flags.plan.Restarts == 0 && flags.plan.For < cfg.Thresholds.MinSpan {
		result.Notes = append(result.Notes, fmt.Sprintf("A finding needs writes over %s, which is longer than --for. --restarts and --strict need no time.", cfg.Thresholds.MinSpan))
	}
	if n := proxy.Unclassified(); n > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("%s could not be classified, as the command had not read the version before. --restarts shows what it sends again.", report.Count(n, "update")))
	}
	reportErr := in.finish(cmd, slices.Concat(result.Notes, filter.Notes()))
	if err != nil {
		return err
	}
	return reportErr
}

func isAboutWrites(f record.Finding) bool {
	return f.Pattern != record.WakeStorm && f.Pattern != record.ReadLoop
}

// runBehind leaves nothing running, and no kubeconfig.
func runBehind(ctx context.Context, proxy *tap.Tap, t *trial.Trial, wakes *wake.Monitor, cluster *clusterFlags) (trial.Result, error) {
	ctx, hurry, release := holdSignals(ctx)
	defer release()
	folder, err := os.MkdirTemp("", "churn-exporter-run-")
	if err != nil {
		return trial.Result{}, err
	}
	defer os.RemoveAll(folder)
	t.Command.Env, t.Command.Litter, t.Command.Hurry = trial.Environment(folder), folder, hurry
	if err := proxy.Listen(ctx); err != nil {
		return trial.Result{}, err
	}

	// After Ctrl-C, the command still needs the API server to shut down.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	var group errgroup.Group
	group.Go(func() error { return proxy.Run(serving) })
	group.Go(func() error { return wakes.Run(serving) })
	var result trial.Result
	contextName, namespace := cluster.current()
	if err = proxy.WriteKubeconfig(trial.Kubeconfig(folder), contextName, namespace); err == nil {
		result, err = t.Run(ctx)
	}
	stop()
	return result, errors.Join(err, group.Wait())
}

// holdSignals keeps a second Ctrl-C or a closed terminal from ending the program before it has
// cleaned up. The first signal ends the context, and the second closes hurry.
func holdSignals(ctx context.Context) (_ context.Context, hurry <-chan struct{}, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	signals, second, released := make(chan os.Signal, 2), make(chan struct{}), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		for _, act := range []func(){cancel, func() { close(second) }} {
			select {
			case <-signals:
				act()
			case <-released:
				return
			}
		}
	}()
	return ctx, second, func() {
		signal.Stop(signals)
		close(released)
		cancel()
	}
}
