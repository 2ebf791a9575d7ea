package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-logr/zerologr"
	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"churn-exporter/internal/admission"
	"churn-exporter/internal/informer"
	"churn-exporter/internal/listen"
	"churn-exporter/internal/metrics"
	"churn-exporter/internal/pipeline"
	"churn-exporter/internal/record"
	"churn-exporter/internal/tap"
	"churn-exporter/internal/wake"
)

// sources are the informers and, where they are on, the admission webhook, the tap and the analysis of wakes.
type sources struct {
	watcher   *informer.Watcher
	admission *admission.Source
	webhook   listen.Options
	tap       *tap.Tap
	wakes     *wake.Monitor
	cluster   *clusterFlags
	log       zerolog.Logger
}

// sourceCounters are told what the sources could not pass on.
type sourceCounters struct {
	shed     func(record.ShedReason)
	reviewed func(outcome string)
	// controller is set in the daemon alone.
	controller *metrics.Controller
}

func newSources(common *commonFlags, cluster *clusterFlags, pipe *pipeline.Pipeline, counters sourceCounters, log zerolog.Logger) (*sources, error) {
	s := &sources{log: log}
	routeKlog(log)
	restConfig, configErr := loadKubeconfig(cluster)
	if configErr != nil {
		// The filters are still checked, so that all mistakes are reported at once.
		restConfig = &rest.Config{}
	}
	sink, controllerErr := s.watchController(common, cluster, restConfig, pipe, counters)
	webhookErr := cluster.admission.validate()
	if a := cluster.admission; a.address != "" && webhookErr == nil {
		s.admission = admission.New(admission.Options{Log: log, Shed: counters.shed, Reviewed: counters.reviewed}, sink)
		sink, s.webhook = s.admission, listen.Options{Address: a.address, Log: log}
		s.webhook.TLS, webhookErr = admission.TLSConfig(admission.TLSFiles{Cert: a.certFile, Key: a.keyFile, ClientCA: a.clientCAFile}, log)
	}
	var filterErr error
	s.watcher, filterErr = informer.New(restConfig, informer.Options{
		Namespaces: common.namespaces, ExcludeNamespaces: common.excludeNamespaces,
		Resources: common.resources, ExcludeResources: common.excludeResources,
		Log: log, Shed: counters.shed, Listed: pipe.Listed, Prompt: s.wakes != nil && s.tap == nil,
	}, sink)
	return s, errors.Join(configErr, filterErr, webhookErr, controllerErr)
}

func (f *clusterFlags) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: f.context})
}

// current returns the name of the context in use, and its namespace. Its errors are those of loadKubeconfig, which came first.
func (f *clusterFlags) current() (contextName, namespace string) {
	loader := f.loader()
	raw, _ := loader.RawConfig()
	namespace, _, _ = loader.Namespace()
	return cmp.Or(f.context, raw.CurrentContext), namespace
}

func loadKubeconfig(flags *clusterFlags) (*rest.Config, error) {
	config, err := flags.loader().ClientConfig()
	switch {
	case clientcmd.IsEmptyConfig(err):
		return nil, errors.New("no cluster to watch: pass --kubeconfig, set KUBECONFIG, or run in a Pod with a service account")
	case err != nil:
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.UserAgent = "churn-exporter/" + version
	return config, nil
}

// routeKlog passes on client-go's errors. Its other lines say less well what the informers log.
func routeKlog(log zerolog.Logger) {
	if log.GetLevel() > zerolog.DebugLevel {
		log = log.Level(zerolog.ErrorLevel)
	}
	klog.SetLogger(zerologr.New(&log))
}

// start runs the sources in group, and the clock by which quiet findings clear.
func (s *sources) start(ctx context.Context, group *errgroup.Group, state *pipeline.State) error {
	if s.admission != nil {
		server, err := listen.Bind(ctx, s.webhook)
		if err != nil {
			return fmt.Errorf("--admission.listen-address: %w", err)
		}
		router := chi.NewRouter()
		router.Method(http.MethodPost, "/admission", s.admission)
		group.Go(func() error { return server.Run(ctx, router) })
		group.Go(func() error { return s.admission.Run(ctx, s.watcher) })
		s.log.Info().Str("address", server.Address()).Msg("serving the admission webhook")
	}
	if err := s.startController(ctx, group); err != nil {
		return err
	}
	group.Go(func() error { return s.watcher.Run(ctx) })
	group.Go(func() error {
		ticker := time.NewTicker(2 * time.Second)
		defer ticker.Stop()
		for {
			select {
			case now := <-ticker.C:
				// The watches end with ctx, and take their state with them.
				if coverage := s.watcher.Coverage(); ctx.Err() == nil {
					state.Cover(coverage, now)
					state.Advance(now)
				}
			case <-ctx.Done():
				return nil
			}
		}
	})
	return nil
}
