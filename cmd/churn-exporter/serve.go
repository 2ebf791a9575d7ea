package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"churn-exporter/internal/app/serve"
	"churn-exporter/internal/lib/logging"
	"churn-exporter/internal/view/metrics"
)

func newServeCommand() *cobra.Command {
	var flags commonFlags
	var opts serve.Options
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Watch a cluster, and serve metrics and the UI (the default)",
		Example: `  churn-exporter serve --context staging --exclude-namespaces 'kube-*'
  churn-exporter serve --namespaces shop --resources 'deployments,*.example.com'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			stderr := logging.NewQueue(cmd.ErrOrStderr())
			defer stderr.Close()
			log, logErr := logging.New(stderr, flags.logLevel, flags.logFormat)
			opts.Sources = flags.sources(opts.Sources)
			opts.ConfigFile = flags.config
			opts.ShowValues = flags.showValues
			daemon, err := serve.New(cmd.Context(), opts, log, metrics.NewBuildInfo(version, revision()), metrics.NewDroppedLogLines(stderr.Dropped))
			if err := errors.Join(logErr, err); err != nil {
				return err
			}
			return daemon.Run(cmd.Context())
		},
	}
	set := cmd.Flags()
	flags.register(set, "info")
	set.StringSliceVar(&opts.FallbackNamespaces, "fallback-namespaces", nil, "watch only these `names` if watching all namespaces is forbidden")
	registerLookBack(set, &opts.Sources.Past, serve.DefaultLookBack)
	registerKubeconfig(set, &opts.Sources.Kubeconfig)
	registerWebhook(set, &opts.Sources.Webhook)
	controller := &opts.Sources.Controller
	set.StringVar(&controller.TapAddress, "tap.listen-address", "", "loopback `address` of a proxy through which one controller reaches the API server (default: off)")
	set.StringVar(&controller.KubeconfigOut, "tap.kubeconfig-out", "", "`file` to write for that controller's KUBECONFIG")
	registerMetricsURL(set, controller)
	set.StringVar(&opts.Web.Address, "web.listen-address", ":9780", "`address` of /metrics, /healthz and /readyz")
	set.StringVar(&opts.Web.ConfigFile, "web.config.file", "", "exporter-toolkit `file` with TLS and basic auth for that address; the probes need no password")
	set.BoolVar(&opts.UI.Pprof, "web.enable-pprof", false, "serve /debug/pprof on the UI's address")
	set.StringVar(&opts.UI.Address, "ui.listen-address", "127.0.0.1:9781", "`address` of the UI and /api/v1, which show object contents; empty turns them off")
	set.StringVar(&opts.UI.ConfigFile, "ui.config.file", "", "exporter-toolkit `file` with TLS and basic auth for the UI")
	set.Var(webURL{&opts.UI.ExternalURL}, "ui.external-url", "where a proxy serves the UI, if it passes on its own host name or its path prefix")
	set.BoolVar(&opts.UI.AllowUnauthenticated, "ui.allow-unauthenticated", false, "serve the UI beyond loopback without authentication, as behind a proxy that has its own")
	set.IntVar(&opts.Metrics.MaxSeries, "metrics.max-series", 10000, "cap on the series of the churn_*_total counters")
	set.DurationVar(&opts.Metrics.IdleAfter, "metrics.series-ttl", time.Hour, "how long such a series is kept after its last increment")
	return cmd
}
