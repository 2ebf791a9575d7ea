package oneshot

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"churn-exporter/internal/app/run"
	"churn-exporter/internal/app/serve"
	"churn-exporter/internal/informer"
	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
	"churn-exporter/internal/view/report"
	"churn-exporter/internal/view/terminal"
)

// CheckOptions say what to watch, and for how long once the first lists are in.
type CheckOptions struct {
	Sources serve.SourceOptions
	For     time.Duration
	// Strict also fails on any wasted write but a heartbeat.
	Strict bool
}

// Check watches a cluster for a while.
type Check struct {
	*inspection
	options CheckOptions
	sources *serve.Sources
	// unseen is set if the watches may have missed a loop.
	unseen error
}

// NewCheck reports every mistake in the options at once.
func NewCheck(common Options, opts CheckOptions) (*Check, error) {
	in, commonErr := newInspection(common)
	opts.Sources.Past.Counter = in.report
	durationErr := needsDuration("--for", opts.For, "2m")
	if opts.For == 0 && opts.Sources.Past.LookBack > 0 {
		opts.Sources.Past.Lists = informer.NoLists
		durationErr = nil
	}
	from, sourcesErr := serve.NewSources(opts.Sources, in.pipeline, serve.Counters{Shed: in.report.Shed}, in.Log)
	return &Check{inspection: in, options: opts, sources: from}, errors.Join(durationErr, commonErr, sourcesErr)
}

func needsDuration(flag string, given time.Duration, example string) error {
	if given <= 0 {
		return fmt.Errorf("%s must be above zero, such as %s", flag, example)
	}
	return nil
}

// Run reports what it has seen so far if ctx ends early.
func (c *Check) Run(ctx context.Context) error {
	waste := run.Waste{Tally: run.NewTally()}
	if c.options.Strict {
		c.pipeline.Listen(waste)
		c.sources.PastPipeline.Listen(waste)
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	if err := c.sources.Start(ctx, group, c.state); err != nil {
		return err
	}
	notes, err := c.watch(ctx)
	cancel()
	if err := errors.Join(group.Wait(), err); err != nil {
		return err
	}
	if span := c.config.Thresholds.MinSpan; c.options.For < span && c.options.Sources.Past.LookBack == 0 {
		notes = append(notes, fmt.Sprintf("A finding needs writes over %s, which is longer than --for.", span))
	}
	if c.sources.Admission == nil {
		notes = append(notes, "Admission is off, so no-op writes that the API server drops were not measured.")
	}
	if c.options.Strict {
		c.controller.Wasted = waste.Rows()
	}
	if c.sources.Wakes != nil {
		c.controller.Wakes = new(c.sources.Wakes.Refresh())
		if c.controller.Wakes.QueuesUnseen != "" {
			notes = append(notes, c.controller.Wakes.QueuesUnseen)
		}
	}
	return c.finish(notes, c.unseen)
}

// watch fails rather than report a clean cluster that it could not see.
func (c *Check) watch(ctx context.Context) ([]string, error) {
	watcher := c.sources.Watcher
	duration := c.options.For
	if err := c.sources.AwaitLists(ctx); err != nil {
		return nil, err
	}
	// A resource that does not exist yet may be installed by the operator under test.
	if coverage := watcher.Coverage(); len(coverage) > 0 && countState(coverage, model.Forbidden)+countState(coverage, model.Failing) == len(coverage) {
		return nil, nothingWatched(watcher, coverage)
	}
	start := time.Now()
	if duration == 0 {
		return c.coverPast(watcher.Coverage())
	}
	fmt.Fprintf(c.Messages, "Watching %s for %s.\n", words.Count(countState(watcher.Coverage(), model.Watching), "resource"), duration)
	stop := terminal.ShowProgress(c.Messages, 30*time.Second, func() string {
		return fmt.Sprintf("%s of %s: %s", time.Since(start).Round(time.Second), duration, c.status())
	})
	defer stop()

	var notes []string
	timer := time.NewTimer(duration)
	poll := time.NewTicker(time.Second)
	defer timer.Stop()
	defer poll.Stop()
	// The watches end with ctx, and take their state with them.
	coverage := watcher.Coverage()
	for running := true; running; {
		select {
		case <-ctx.Done():
			notes = append(notes, fmt.Sprintf("Interrupted after %s.", time.Since(start).Round(time.Second)))
			running = false
		case <-timer.C:
			coverage = watcher.Coverage()
			running = false
		case <-poll.C:
			coverage = watcher.Coverage()
		}
	}
	if len(c.state.Raised()) == 0 && countState(coverage, model.Watching) == 0 {
		return nil, nothingWatched(watcher, coverage)
	}
	if countObjects(coverage) == 0 {
		notes = append(notes, "No object was there to watch at the end. Check the spelling of --namespaces.")
	}
	if countGaps(coverage) > 0 {
		c.unseen = errors.New("objects changed while a watch was down; run the check again")
	}
	return append(notes, c.cover(start, coverage)...), nil
}

// coverPast fails if the past, which is all there is, is too short for a clean report to mean anything.
func (c *Check) coverPast(coverage []model.Coverage) ([]string, error) {
	if len(coverage) == 0 {
		return nil, nothingWatched(c.sources.Watcher, coverage)
	}
	now := time.Now()
	seen := report.ReachOf(coverage, now).Longest()
	if len(c.state.Raised()) == 0 && seen < terminal.ShortestWatch {
		return nil, fmt.Errorf("only the last %s could be read, which is too little to judge: watch with --for %s", report.Span(seen), terminal.ShortestWatch)
	}
	return c.cover(now, coverage), nil
}

// cover tells the report its period, which begins at start or as far back as the past reaches. It returns notes on what was not seen.
func (c *Check) cover(start time.Time, coverage []model.Coverage) []string {
	now := time.Now()
	notes := coverageNotes(c.sources.Watcher, coverage)
	if c.options.Sources.Past.LookBack > 0 {
		reach := report.ReachOf(coverage, now)
		start = now.Add(-max(reach.Longest(), now.Sub(start)))
		if reach.Shortfall() != "" {
			notes = append(notes, reach.String())
		}
	}
	c.report.Cover(start, now, 0, false)
	return notes
}
