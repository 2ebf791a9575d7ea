package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"churn-exporter/internal/admission"
	"churn-exporter/internal/config"
	ui "churn-exporter/internal/http"
	"churn-exporter/internal/listen"
	"churn-exporter/internal/logqueue"
	"churn-exporter/internal/memory"
	"churn-exporter/internal/metrics"
	"churn-exporter/internal/pipeline"
	"churn-exporter/internal/record"
)

type serveFlags struct {
	common                commonFlags
	cluster               clusterFlags
	webAddress, webConfig string
	uiAddress, uiConfig   string
	uiURL                 webURL
	uiOpen, pprof         bool
	fallbackNamespaces    []string
	metrics               metrics.Options
}

func newServeCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Watch a cluster, and serve metrics and the UI (the default)",
		Example: `  churn-exporter serve --context staging --exclude-namespaces 'kube-*'
  churn-exporter serve --namespaces shop --resources 'deployments,*.example.com'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return serve(cmd, &f) },
	}
	set := cmd.Flags()
	f.common.register(set, "info")
	set.StringSliceVar(&f.fallbackNamespaces, "fallback-namespaces", nil, "watch only these `names` if watching all namespaces is forbidden")
	f.cluster.register(set)
	f.cluster.controller.registerTap(set)
	f.cluster.controller.registerMetricsURL(set)
	set.StringVar(&f.webAddress, "web.listen-address", ":9780", "`address` of /metrics, /healthz and /readyz")
	set.StringVar(&f.webConfig, "web.config.file", "", "exporter-toolkit `file` with TLS and basic auth for that address; the probes need no password")
	set.BoolVar(&f.pprof, "web.enable-pprof", false, "serve /debug/pprof on the UI's address")
	set.StringVar(&f.uiAddress, "ui.listen-address", "127.0.0.1:9781", "`address` of the UI and /api/v1, which show object contents; empty turns them off")
	set.StringVar(&f.uiConfig, "ui.config.file", "", "exporter-toolkit `file` with TLS and basic auth for the UI")
	set.Var(&f.uiURL, "ui.external-url", "where a proxy serves the UI, if it passes on its own host name or its path prefix")
	set.BoolVar(&f.uiOpen, "ui.allow-unauthenticated", false, "serve the UI beyond loopback without authentication, as behind a proxy that has its own")
	set.IntVar(&f.metrics.MaxSeries, "metrics.max-series", 10000, "cap on the series of the churn_*_total counters")
	set.DurationVar(&f.metrics.IdleAfter, "metrics.series-ttl", time.Hour, "how long such a series is kept after its last increment")
	return cmd
}

func (f *serveFlags) validate() error {
	var problems []error
	if _, err := listen.Authenticates(f.webConfig); err != nil {
		problems = append(problems, fmt.Errorf("--web.config.file: %w", err))
	}
	if guarded, err := listen.Authenticates(f.uiConfig); err != nil {
		problems = append(problems, fmt.Errorf("--ui.config.file: %w", err))
	} else if f.uiAddress != "" && !listen.IsLoopback(f.uiAddress) && !guarded && !f.uiOpen {
		problems = append(problems, fmt.Errorf("--ui.listen-address %s would show object contents to the network: "+
			"give --ui.config.file with basic_auth_users or client certificates, or --ui.allow-unauthenticated", f.uiAddress))
	}
	if f.webAddress == "" {
		problems = append(problems, errors.New("--web.listen-address must not be empty"))
	}
	if f.metrics.MaxSeries < metrics.MinSeries {
		problems = append(problems, fmt.Errorf("--metrics.max-series must be at least %d", metrics.MinSeries))
	}
	if f.metrics.IdleAfter < time.Second {
		problems = append(problems, errors.New("--metrics.series-ttl must be at least 1s"))
	}
	return errors.Join(problems...)
}

func serve(cmd *cobra.Command, flags *serveFlags) error {
	stderr := logqueue.New(cmd.ErrOrStderr())
	defer stderr.Close()
	log, logErr := newLogger(stderr, flags.common.logLevel, flags.common.logFormat)
	cfg, configErr := config.Load(flags.common.config)
	registry := prometheus.NewRegistry()
	flags.metrics.Now = time.Now
	counters, err := metrics.New(registry, flags.metrics)
	if err != nil {
		return err
	}
	state := pipeline.NewState(cfg, pipeline.StateOptions{
		Changed: func(f record.Finding) { logFinding(log, f) },
		Evicted: func(from pipeline.Store) { counters.Evicted(string(from)) },
	})
	sink := pipeline.New(state, counters, flags.common.showValues)
	fallbackErr := fallBack(cmd.Context(), flags.fallbackNamespaces, &flags.common, &flags.cluster, log)
	live, sourcesErr := newSources(&flags.common, &flags.cluster, sink, sourceCounters{counters.Shed, counters.Reviewed, metrics.NewController(registry)}, log)
	if err := errors.Join(logErr, configErr, flags.validate(), fallbackErr, sourcesErr); err != nil {
		return err
	}
	for _, store := range pipeline.Stores() {
		counters.MayEvict(string(store))
	}
	if live.admission != nil {
		counters.EnableAdmission(admission.Outcomes())
	}
	if live.tap != nil {
		counters.EnableTap()
	}
	var wakes func() record.Wakes
	if live.wakes != nil {
		wakes = live.wakes.Wakes
	}
	registry.MustRegister(
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		metrics.NewBuildInfo(version, revision()), metrics.NewDroppedLogLines(stderr.Dropped), metrics.NewGivenUp(live.watcher.GivenUp),
		counters.State(live.watcher.Coverage), metrics.NewFindings(state), metrics.NewControllerInfo(state.Identities),
	)
	followMemoryLimit(log)

	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	reloaded := metrics.NewReloads(registry)
	group.Go(func() error {
		followConfig(ctx, flags.common.config, state, reloaded, log)
		return nil
	})
	go memory.Govern(ctx, live.watcher, log)
	serveOn := func(flag, what string, opts listen.Options, handler http.Handler) error {
		server, err := listen.Bind(ctx, opts)
		if err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		group.Go(func() error { return server.Run(ctx, handler) })
		log.Info().Str("address", server.Address()).Msg("serving " + what)
		return nil
	}
	log.Info().Str("version", version).Msg("starting")
	err = serveOn("--web.listen-address", "metrics",
		listen.Options{Address: flags.webAddress, ConfigFile: flags.webConfig, OpenPaths: metrics.Probes(), Log: log},
		metrics.Handler(registry, live.watcher.Ready, live.watcher.Stuck))
	if err == nil && flags.uiAddress != "" {
		err = serveOn("--ui.listen-address", "the UI", listen.Options{Address: flags.uiAddress, ConfigFile: flags.uiConfig, Log: log},
			ui.New(ui.Options{
				State: state, Scope: live.watcher, Coverage: live.watcher.Coverage, Unavailable: live.watcher.Unavailable, Ready: live.watcher.Ready, Now: time.Now, Log: log,
				Version: version, Admission: live.admission != nil, Tap: live.tap != nil, Wakes: wakes, ShowValues: flags.common.showValues,
				Loopback: listen.IsLoopback(flags.uiAddress), ExternalURL: flags.uiURL.URL, Pprof: flags.pprof,
			}))
	}
	if err == nil {
		err = live.start(ctx, group, state)
	}
	if err != nil {
		cancel()
	}
	if err := errors.Join(err, group.Wait()); err != nil {
		return err
	}
	log.Info().Msg("stopped")
	return nil
}

// followMemoryLimit makes the collector work harder near the container's limit, unless GOMEMLIMIT is set.
func followMemoryLimit(log zerolog.Logger) {
	limit, err := memlimit.Set(memlimit.WithProvider(memlimit.FromCgroup))
	log.Debug().Err(err).Int64("bytes", limit).Msg("memory limit")
}
