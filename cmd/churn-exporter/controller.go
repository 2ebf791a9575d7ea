package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"churn-exporter/internal/listen"
	"churn-exporter/internal/pipeline"
	"churn-exporter/internal/record"
	"churn-exporter/internal/replay"
	"churn-exporter/internal/tap"
	"churn-exporter/internal/wake"
)

// A scrape costs the controller a few milliseconds. A run of a minute needs more of them than a daemon does.
const scrapeInReport, scrapeInDaemon = 200 * time.Millisecond, 500 * time.Millisecond

// controllerFlags look at one controller from its own side.
type controllerFlags struct {
	metricsURL, tapAddress, kubeconfigOut string
}

func (f *controllerFlags) registerMetricsURL(set *pflag.FlagSet) {
	set.StringVar(&f.metricsURL, "workqueue.metrics-url", "", "`URL` of a controller's metrics, to explain its workqueue adds (default: off)")
}

func (f *controllerFlags) registerTap(set *pflag.FlagSet) {
	set.StringVar(&f.tapAddress, "tap.listen-address", "", "loopback `address` of a proxy through which one controller reaches the API server (default: off)")
	set.StringVar(&f.kubeconfigOut, "tap.kubeconfig-out", "", "`file` to write for that controller's KUBECONFIG")
}

func (f *controllerFlags) validateTap() error {
	switch {
	case (f.tapAddress == "") != (f.kubeconfigOut == ""):
		return errors.New("--tap.listen-address and --tap.kubeconfig-out need each other")
	case f.tapAddress != "" && !listen.IsLoopback(f.tapAddress):
		return fmt.Errorf("--tap.listen-address %s is not on loopback, as 127.0.0.1:9782 is: the tap is for a controller in the same Pod", f.tapAddress)
	}
	return nil
}

func registerStrict(set *pflag.FlagSet, strict *bool) {
	set.BoolVar(strict, "strict", false, "also fail on any wasted write but a heartbeat")
}

// newWakes returns nil if there is neither a tap nor a metrics URL to learn from.
func newWakes(f *controllerFlags, tapped bool, pipe *pipeline.Pipeline, counters sourceCounters) (*wake.Monitor, error) {
	url, err := wake.ParseURL(f.metricsURL)
	if err != nil || url == nil && !tapped {
		return nil, err
	}
	opts := wake.Options{
		Tapped: tapped, MetricsURL: url, ScrapeEvery: scrapeInReport, Measured: pipe.Measured, Shed: func() { counters.shed(record.ShedWakeKinds) },
	}
	if counters.controller != nil {
		opts.ScrapeEvery, opts.Added = scrapeInDaemon, counters.controller.Added
	}
	wakes := wake.NewMonitor(opts)
	if !tapped {
		pipe.Listen(wakes)
	}
	return wakes, nil
}

// watchController adds the sidecar's tap and the analysis of wakes, and returns the sink for the other sources.
func (s *sources) watchController(common *commonFlags, cluster *clusterFlags, config *rest.Config, pipe *pipeline.Pipeline, counters sourceCounters) (record.Sink, error) {
	f := &cluster.controller
	var err error
	s.wakes, err = newWakes(f, f.tapAddress != "", pipe, counters)
	if err := errors.Join(err, f.validateTap()); err != nil || f.tapAddress == "" {
		return pipe, err
	}
	// --resources and --namespaces say what the informers may list. The tap needs no rights, so only the exclusions narrow it.
	filter := &replay.Filter{ExcludeNamespaces: common.excludeNamespaces, ExcludeResources: common.excludeResources}
	s.cluster = cluster
	s.tap, err = tap.New(tap.Options{
		Address: f.tapAddress, Upstream: config, KeyFile: f.kubeconfigOut + ".key", Log: s.log,
		Sink: pipe, Observers: []tap.Observer{s.wakes, counters.controller}, Takes: filter.TakesFromTap, Shed: counters.shed,
	})
	if err != nil {
		return pipe, err
	}
	return s.tap.Merge(func(o record.Object) bool { return s.watcher.Covers(o) }), nil
}

// startController comes before the informers, so that /readyz also says that the kubeconfig is there.
func (s *sources) startController(ctx context.Context, group *errgroup.Group) error {
	if s.wakes != nil {
		group.Go(func() error { return s.wakes.Run(ctx) })
	}
	if s.tap == nil {
		return nil
	}
	if err := s.tap.Listen(ctx); err != nil {
		return fmt.Errorf("--tap.listen-address: %w", err)
	}
	group.Go(func() error { return s.tap.Run(ctx) })
	contextName, namespace := s.cluster.current()
	if err := s.tap.WriteKubeconfig(s.cluster.controller.kubeconfigOut, contextName, namespace); err != nil {
		return fmt.Errorf("--tap.kubeconfig-out: %w", err)
	}
	s.log.Info().Str("address", s.tap.Address()).Msg("serving the tap")
	return nil
}
