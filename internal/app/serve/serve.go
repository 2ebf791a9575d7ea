// Package serve is the daemon: it puts the sources, the pipeline, the metrics and the UI together, and runs them.
package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"churn-exporter/internal/config"
	ui "churn-exporter/internal/http"
	"churn-exporter/internal/lib/listen"
	"churn-exporter/internal/lib/memory"
	"churn-exporter/internal/model"
	"churn-exporter/internal/pipeline"
	"churn-exporter/internal/source/admission"
	"churn-exporter/internal/view/metrics"
)

// Exporter is a daemon that has not started.
type Exporter struct {
	options  Options
	security security
	registry *prometheus.Registry
	state    *pipeline.State
	sources  *Sources
	log      zerolog.Logger
}

// New reports every mistake in opts at once. It also exports the process's own collectors.
func New(ctx context.Context, opts Options, log zerolog.Logger, own ...prometheus.Collector) (*Exporter, error) {
	cfg, configErr := config.Load(opts.ConfigFile)
	registry := prometheus.NewRegistry()
	opts.Metrics.Now = time.Now
	counters, err := metrics.New(registry, opts.Metrics)
	if err != nil {
		return nil, err
	}
	findings := newFindingLog(log, opts)
	state := pipeline.NewState(cfg, pipeline.StateOptions{
		Changed: findings.changed,
		Evicted: func(store pipeline.Store) { counters.Evicted(string(store)) },
	})
	opts.Sources.isDaemon = true
	opts.Sources.Past.maxBytes = pastBytesInDaemon
	opts.Sources.Past.done = func() { findings.resume(state.Findings(model.Filter{})) }
	security, securityErr := opts.loadSecurity(log)
	fallbackErr := opts.Sources.FallBack(ctx, opts.FallbackNamespaces, log)
	sources, sourcesErr := NewSources(opts.Sources, pipeline.New(state, counters, opts.ShowValues),
		Counters{Shed: counters.Shed, Reviewed: counters.Reviewed, Controller: counters.Controller()}, log)
	if err := errors.Join(configErr, securityErr, opts.validate(), fallbackErr, sourcesErr); err != nil {
		return nil, err
	}

	for _, store := range pipeline.Stores() {
		counters.MayEvict(string(store))
	}
	if sources.Admission != nil {
		counters.EnableAdmission(admission.Outcomes())
	}
	if sources.Tap != nil {
		counters.EnableTap()
	}
	registry.MustRegister(own...)
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		metrics.NewEvictedObjects(sources.Watcher.Evicted),
		counters.State(sources.Watcher.Coverage),
		counters.StoredBytes(sources.Watcher.Census),
		metrics.NewFindings(state),
		metrics.NewTeams(state),
	)
	return &Exporter{options: opts, security: security, registry: registry, state: state, sources: sources, log: log}, nil
}

// Run serves until ctx ends, or a part fails.
func (e *Exporter) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	err := e.start(ctx, group)
	if err != nil {
		cancel()
	}
	if err := errors.Join(err, group.Wait()); err != nil {
		return err
	}
	e.log.Info().Msg("stopped")
	return nil
}

// start brings up HTTP before the sources, so that the probes answer during the first lists.
func (e *Exporter) start(ctx context.Context, group *errgroup.Group) error {
	opts := &e.options
	watcher := e.sources.Watcher
	memory.FollowContainer(e.log)
	go memory.Govern(ctx, watcher, e.log)
	reloader := &reloader{file: opts.ConfigFile, state: e.state, reloaded: metrics.NewReloads(e.registry), log: e.log}
	group.Go(func() error {
		reloader.run(ctx)
		return nil
	})
	serve := func(what string, on listen.Options, handler http.Handler) error {
		on.Log = e.log
		server, err := listen.Bind(ctx, on)
		if err != nil {
			return err
		}
		group.Go(func() error { return server.Run(ctx, handler) })
		e.log.Info().Str("address", server.Address()).Msg("serving " + what)
		return nil
	}
	e.log.Info().Str("version", opts.Sources.Version).Msg("starting")
	web := listen.Options{Address: opts.Web.Address, Security: e.security.web, OpenPaths: metrics.Probes()}
	if err := serve("metrics", web, metrics.Handler(e.registry, watcher.Ready, watcher.Stuck)); err != nil {
		return fmt.Errorf("--web.listen-address: %w", err)
	}
	if opts.UI.Address != "" {
		pages := uiOptions(e.state, e.sources, opts.Sources.Version, e.log)
		pages.ShowValues = opts.ShowValues
		pages.Loopback = listen.IsLoopback(opts.UI.Address)
		pages.ExternalURL = opts.UI.ExternalURL
		pages.Pprof = opts.UI.Pprof
		pages.ConfigError = reloader.lastError
		if err := serve("the UI", listen.Options{Address: opts.UI.Address, Security: e.security.ui}, ui.New(pages)); err != nil {
			return fmt.Errorf("--ui.listen-address: %w", err)
		}
	}
	return e.sources.Start(ctx, group, e.state)
}

func uiOptions(state *pipeline.State, sources *Sources, version string, log zerolog.Logger) ui.Options {
	pages := ui.Options{
		State: state, Scope: sources.Watcher, Coverage: sources.Watcher.Coverage, Unavailable: sources.Watcher.Unavailable, Ready: sources.Watcher.Ready, LookingBack: sources.Watcher.LookingBack,
		Now: time.Now, Log: log, Version: version, Admission: sources.Admission != nil, Tap: sources.Tap != nil,
	}
	pages.Census = sources.Watcher.Census
	if sources.Wakes != nil {
		pages.Wakes = sources.Wakes.Wakes
	}
	return pages
}
