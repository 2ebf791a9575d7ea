package main

import (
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
	"churn-exporter/internal/pipeline"
	"churn-exporter/internal/record"
)

// sources are the informers and, if it is on, the admission webhook.
type sources struct {
	watcher   *informer.Watcher
	admission *admission.Source
	webhook   listen.Options
	log       zerolog.Logger
}

// sourceCounters are told what the sources could not pass on.
type sourceCounters struct {
	shed     func(record.ShedReason)
	reviewed func(outcome string)
}

func newSources(common *commonFlags, cluster *clusterFlags, pipe *pipeline.Pipeline, counters sourceCounters, log zerolog.Logger) (*sources, error) {
	var sink record.Sink = pipe
	s := &sources{log: log}
	routeKlog(log)
	webhookErr := cluster.admission.validate()
	if a := cluster.admission; a.address != "" && webhookErr == nil {
		s.admission = admission.New(admission.Options{Log: log, Shed: counters.shed, Reviewed: counters.reviewed}, sink)
		sink, s.webhook = s.admission, listen.Options{Address: a.address, Log: log}
		s.webhook.TLS, webhookErr = admission.TLSConfig(admission.TLSFiles{Cert: a.certFile, Key: a.keyFile, ClientCA: a.clientCAFile}, log)
	}
	restConfig, configErr := loadKubeconfig(cluster)
	if configErr != nil {
		// The filters are still checked, so that all mistakes are reported at once.
		restConfig = &rest.Config{}
	}
	var filterErr error
	s.watcher, filterErr = informer.New(restConfig, informer.Options{
		Namespaces: common.namespaces, ExcludeNamespaces: common.excludeNamespaces,
		Resources: common.resources, ExcludeResources: common.excludeResources,
		Log: log, Shed: counters.shed, Listed: pipe.Listed,
	}, sink)
	return s, errors.Join(configErr, filterErr, webhookErr)
}

func loadKubeconfig(flags *clusterFlags) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = flags.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: flags.context}).ClientConfig()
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
	group.Go(func() error { return s.watcher.Run(ctx) })
	group.Go(func() error {
		ticker := time.NewTicker(2 * time.Second)
		defer ticker.Stop()
		for {
			select {
			case now := <-ticker.C:
				state.Advance(now)
			case <-ctx.Done():
				return nil
			}
		}
	})
	return nil
}
