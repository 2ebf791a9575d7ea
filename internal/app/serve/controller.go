package serve

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"churn-exporter/internal/detect/workqueue"
	"churn-exporter/internal/model"
	"churn-exporter/internal/pipeline"
	"churn-exporter/internal/source/file"
	"churn-exporter/internal/source/tap"
)

// A scrape costs the controller a few milliseconds. A run of a minute needs more of them than a daemon does.
const (
	scrapeInReport = 200 * time.Millisecond
	scrapeInDaemon = 500 * time.Millisecond
)

// NewWakes returns nil if there is neither a tap nor a metrics URL to learn from.
func NewWakes(metricsURL string, tapped bool, pipe *pipeline.Pipeline, counters Counters) (*workqueue.Monitor, error) {
	url, err := workqueue.ParseURL(metricsURL)
	if err != nil || url == nil && !tapped {
		return nil, err
	}
	opts := workqueue.Options{
		Tapped: tapped, MetricsURL: url, ScrapeEvery: scrapeInReport, Measured: pipe.Measured, Shed: func() { counters.Shed(model.ShedWakeKinds) },
	}
	if counters.Controller != nil {
		opts.ScrapeEvery = scrapeInDaemon
		opts.Added = counters.Controller.Added
	}
	wakes := workqueue.NewMonitor(opts)
	if !tapped {
		pipe.Listen(wakes)
	}
	return wakes, nil
}

// addController adds the sidecar's tap and the analysis of wakes, and returns the sink for the other sources.
func (s *Sources) addController(config *rest.Config, pipe *pipeline.Pipeline, counters Counters) (model.Sink, error) {
	c := s.options.Controller
	scope := s.options.Scope
	var err error
	s.Wakes, err = NewWakes(c.MetricsURL, c.TapAddress != "", pipe, counters)
	err = errors.Join(err, c.validateTap())
	if err != nil || c.TapAddress == "" {
		return pipe, err
	}
	// --resources and --namespaces say what the informers may list. The tap needs no rights, so only the exclusions narrow it.
	filter := &file.Filter{ExcludeNamespaces: scope.ExcludeNamespaces, ExcludeResources: scope.ExcludeResources}
	s.Tap, err = tap.New(tap.Options{
		Address: c.TapAddress, Upstream: config, KeyFile: c.KubeconfigOut + ".key", Log: s.log,
		Sink: pipe, Observers: []tap.Observer{s.Wakes, counters.Controller}, Takes: filter.Selects, Shed: counters.Shed,
	})
	if err != nil {
		return pipe, err
	}
	return s.Tap.Merge(func(o model.Object) bool { return s.Watcher.Covers(o) }), nil
}

// startController comes before the informers, so that /readyz also says that the kubeconfig is there.
func (s *Sources) startController(ctx context.Context, group *errgroup.Group) error {
	if s.Wakes != nil {
		group.Go(func() error { return s.Wakes.Run(ctx) })
	}
	if s.Tap == nil {
		return nil
	}
	if err := s.Tap.Listen(ctx); err != nil {
		return fmt.Errorf("--tap.listen-address: %w", err)
	}
	group.Go(func() error { return s.Tap.Run(ctx) })
	contextName, namespace := s.options.Kubeconfig.Current()
	if err := s.Tap.WriteKubeconfig(s.options.Controller.KubeconfigOut, contextName, namespace); err != nil {
		return fmt.Errorf("--tap.kubeconfig-out: %w", err)
	}
	if err := s.Tap.WriteServiceAccount(s.options.Controller.KubeconfigOut + ".serviceaccount"); err != nil {
		return fmt.Errorf("--tap.kubeconfig-out: %w", err)
	}
	group.Go(func() error {
		s.Tap.WarnWhileUnused(ctx)
		return nil
	})
	s.log.Info().Str("address", s.Tap.Address()).Msg("serving the tap")
	return nil
}
