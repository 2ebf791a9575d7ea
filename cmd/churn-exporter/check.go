package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"churn-exporter/internal/config"
	"churn-exporter/internal/informer"
	"churn-exporter/internal/record"
	"churn-exporter/internal/report"
	"churn-exporter/internal/trial"
)

type checkFlags struct {
	common   commonFlags
	cluster  clusterFlags
	output   reportFlags
	duration time.Duration
	strict   bool
}

func newCheckCommand() *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Watch a cluster for a while, and report",
		Long: `Watch a cluster for a while, and report every finding raised. Ctrl-C ends it early.
Exits 0 with no findings, 1 with some (see --fail-on), and 2 on an error.`,
		Example: `  churn-exporter check --for 2m --namespaces shop
  churn-exporter check --for 10m --resources '*.example.com,deployments' --output markdown`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return check(cmd, &flags) },
	}
	cmd.Flags().DurationVar(&flags.duration, "for", 2*time.Minute, "how long to watch, once the first lists are in")
	registerStrict(cmd.Flags(), &flags.strict)
	flags.cluster.controller.registerMetricsURL(cmd.Flags())
	flags.output.register(cmd.Flags())
	flags.common.register(cmd.Flags(), "error")
	flags.cluster.register(cmd.Flags())
	return cmd
}

func check(cmd *cobra.Command, flags *checkFlags) error {
	log, logErr := newLogger(cmd.ErrOrStderr(), flags.common.logLevel, flags.common.logFormat)
	cfg, configErr := config.Load(flags.common.config)
	in := newInspection(cmd, cfg, &flags.common, &flags.output)
	live, sourcesErr := newSources(&flags.common, &flags.cluster, in.pipeline, sourceCounters{shed: in.report.Shed}, log)
	var durationErr error
	if flags.duration <= 0 {
		durationErr = errors.New("--for must be above zero, such as 2m")
	}
	if err := errors.Join(durationErr, logErr, configErr, flags.output.validate(), sourcesErr); err != nil {
		return err
	}

	waste := trial.Waste{Tally: trial.NewTally()}
	if flags.strict {
		in.pipeline.Listen(waste)
	}

	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	if err := live.start(ctx, group, in.state); err != nil {
		return err
	}
	notes, err := watchFor(ctx, cmd, flags.duration, live.watcher, in)
	cancel()
	if err := errors.Join(group.Wait(), err); err != nil {
		return err
	}
	if flags.duration < cfg.Thresholds.MinSpan {
		notes = append(notes, fmt.Sprintf("A finding needs writes over %s, which is longer than --for.", cfg.Thresholds.MinSpan))
	}
	if live.admission == nil {
		notes = append(notes, "Admission is off, so no-op writes that the API server drops were not measured.")
	}
	if flags.strict {
		in.controller.Wasted = waste.Rows()
	}
	if live.wakes != nil {
		if in.controller.Wakes = new(live.wakes.Refresh()); in.controller.Wakes.QueuesUnseen != "" {
			notes = append(notes, in.controller.Wakes.QueuesUnseen)
		}
	}
	return in.finish(cmd, notes)
}

// watchFor fails rather than report a clean cluster that it could not see.
func watchFor(ctx context.Context, cmd *cobra.Command, duration time.Duration, watcher *informer.Watcher, in *inspection) ([]string, error) {
	if err := waitUntilReady(ctx, watcher); err != nil {
		return nil, err
	}
	// A resource that does not exist yet may be installed by the operator under test.
	if coverage := watcher.Coverage(); len(coverage) > 0 && countState(coverage, record.Forbidden)+countState(coverage, record.Failing) == len(coverage) {
		return nil, nothingWatched(watcher, coverage)
	}
	start := time.Now()
	fmt.Fprintf(cmd.ErrOrStderr(), "Watching %s for %s.\n", report.Count(countState(watcher.Coverage(), record.Watching), "resource"), duration)
	stop := showProgress(cmd.ErrOrStderr(), 30*time.Second, func() string {
		return fmt.Sprintf("%s of %s: %s", time.Since(start).Round(time.Second), duration, in.status())
	})
	defer stop()

	var notes []string
	timer, poll := time.NewTimer(duration), time.NewTicker(time.Second)
	defer timer.Stop()
	defer poll.Stop()
	// The watches end with ctx, and take their state with them.
	coverage := watcher.Coverage()
	for running := true; running; {
		select {
		case <-ctx.Done():
			notes, running = append(notes, fmt.Sprintf("Interrupted after %s.", time.Since(start).Round(time.Second))), false
		case <-timer.C:
			coverage, running = watcher.Coverage(), false
		case <-poll.C:
			coverage = watcher.Coverage()
		}
	}
	if len(in.state.Raised()) == 0 && countState(coverage, record.Watching) == 0 {
		return nil, nothingWatched(watcher, coverage)
	}
	in.report.Cover(start, time.Now(), 0)
	return append(notes, coverageNotes(watcher, coverage)...), nil
}

func waitUntilReady(ctx context.Context, watcher *informer.Watcher) error {
	const patience = 5 * time.Second
	for start := time.Now(); !watcher.Ready(); {
		if err := watcher.Err(); err != nil && time.Since(start) > patience {
			return fmt.Errorf("cannot reach the cluster: %w", err)
		}
		select {
		case <-ctx.Done():
			return errors.New("interrupted before the first lists were in")
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

func countState(coverage []record.Coverage, state record.State) int {
	n := 0
	for _, c := range coverage {
		if c.State == state {
			n++
		}
	}
	return n
}

func nothingWatched(watcher *informer.Watcher, coverage []record.Coverage) error {
	if unavailable := watcher.Unavailable(); len(coverage) == 0 && len(unavailable) > 0 {
		return fmt.Errorf("nothing to watch: %s did not answer discovery", strings.Join(unavailable, ", "))
	}
	if len(coverage) == 0 {
		return fmt.Errorf("nothing to watch: the cluster has no resource that matches --resources %s", strings.Join(watcher.Unmatched(), ","))
	}
	first := coverage[0]
	return fmt.Errorf("no resource could be watched; %s is %s: %s\nWith access to some namespaces only, name them in --namespaces",
		record.Qualified(first.Group, first.Resource), first.State, first.Reason)
}

func coverageNotes(watcher *informer.Watcher, coverage []record.Coverage) []string {
	var notes, unseen []string
	var gaps uint64
	objects := 0
	for _, c := range coverage {
		objects += c.Objects
		if gaps += c.Gaps; c.State != record.Watching {
			unseen = append(unseen, fmt.Sprintf("%s (%s)", record.Qualified(c.Group, c.Resource), c.State))
		}
	}
	if shown := min(len(unseen), 5); shown > 0 {
		notes = append(notes, fmt.Sprintf("%s could not be watched, among them %s.", report.Count(len(unseen), "resource"), strings.Join(unseen[:shown], ", ")))
	}
	if unavailable := watcher.Unavailable(); len(unavailable) > 0 {
		notes = append(notes, strings.Join(unavailable, ", ")+" did not answer discovery, so nothing there was watched.")
	}
	if objects == 0 {
		notes = append(notes, "No object was there to watch at the end. Check the spelling of --namespaces.")
	}
	if gaps > 0 {
		notes = append(notes, fmt.Sprintf("%d objects changed while a watch was down, and those writes were not seen.", gaps))
	}
	for _, pattern := range watcher.Unmatched() {
		notes = append(notes, fmt.Sprintf("--resources %q matches nothing in the cluster.", pattern))
	}
	return notes
}
