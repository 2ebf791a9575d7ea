package main

import (
	"io"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"churn-exporter/internal/app/oneshot"
	"churn-exporter/internal/app/serve"
	"churn-exporter/internal/lib/logging"
	"churn-exporter/internal/model"
	"churn-exporter/internal/view/report"
)

// commonFlags are those of every command that has a pipeline and a log.
type commonFlags struct {
	scope               serve.Scope
	config              string
	showValues          bool
	logLevel, logFormat string
}

func (f *commonFlags) register(set *pflag.FlagSet, logLevel string) {
	set.SortFlags = false
	set.StringSliceVar(&f.scope.Namespaces, "namespaces", nil, "only these `names` (default: all, and cluster-scoped resources)")
	set.StringSliceVar(&f.scope.ExcludeNamespaces, "exclude-namespaces", nil, "leave out these `names` or globs")
	set.StringSliceVar(&f.scope.Resources, "resources", nil,
		"only these `names` or globs, such as deployments.apps or '*.cert-manager.io' (default: all but Secrets and Events)")
	set.StringSliceVar(&f.scope.ExcludeResources, "exclude-resources", nil, "leave out these `names` or globs")
	set.StringVar(&f.config, "config", "", "YAML `file` with thresholds and expected churn")
	set.BoolVar(&f.showValues, "show-values", false, "show all values, and not only those known to be harmless (Secrets stay hashed)")
	set.StringVar(&f.logLevel, "log.level", logLevel, "`level`: debug, info, warn or error")
	set.StringVar(&f.logFormat, "log.format", "text", "`format`: text or json")
}

// sources completes the options of the commands that reach a cluster.
func (f *commonFlags) sources(opts serve.SourceOptions) serve.SourceOptions {
	opts.Version = version
	opts.Scope = f.scope
	return opts
}

func registerKubeconfig(set *pflag.FlagSet, k *serve.Kubeconfig) {
	set.StringVar(&k.Path, "kubeconfig", "", "kubeconfig `file` (default: $KUBECONFIG, ~/.kube/config, then the Pod's service account)")
	set.StringVar(&k.Context, "context", "", "`name` of the kubeconfig context (default: the current one)")
}

func registerLookBack(set *pflag.FlagSet, past *serve.Past, byDefault time.Duration) {
	set.DurationVar(&past.LookBack, "look-back", byDefault, "also read the writes of this long ago that the API server still remembers; 0 reads none")
}

func registerWebhook(set *pflag.FlagSet, w *serve.Webhook) {
	set.StringVar(&w.Address, "admission.listen-address", "", "`address` of the webhook that counts dropped no-ops (default: off)")
	set.StringVar(&w.Cert, "admission.tls-cert-file", "", "the webhook's certificate `file`, reloaded when it changes")
	set.StringVar(&w.Key, "admission.tls-key-file", "", "the webhook's key `file`")
	set.StringVar(&w.ClientCA, "admission.client-ca-file", "", "CA `file` that the webhook's callers must have a certificate from")
}

func registerMetricsURL(set *pflag.FlagSet, c *serve.Controller) {
	set.StringVar(&c.MetricsURL, "workqueue.metrics-url", "", "`URL` of a controller's metrics, to explain its workqueue adds (default: off)")
}

func registerStrict(set *pflag.FlagSet, strict *bool) {
	set.BoolVar(strict, "strict", false, "also fail on any wasted write but a heartbeat")
}

// reportFlags are those of the commands that end with a report.
type reportFlags struct {
	commonFlags
	output, failOn, baseline string
	writes                   bool
}

func (f *reportFlags) registerOutput(set *pflag.FlagSet) {
	set.StringVarP(&f.output, "output", "o", string(report.Table), "`format`: table, json or markdown")
	set.StringVar(&f.failOn, "fail-on", string(model.Info), "the lowest `severity` of finding that makes the exit code 1: info or warning")
	set.StringVar(&f.baseline, "baseline", "", "compare with this earlier JSON report `file`, and fail only on what it does not have")
	set.BoolVar(&f.writes, "writes", false, "also list every update")
}

// options returns the options even with an error, so that other mistakes can be reported with it.
func (f *reportFlags) options(cmd *cobra.Command, stderr io.Writer) (oneshot.Options, error) {
	log, err := logging.New(stderr, f.logLevel, f.logFormat)
	return oneshot.Options{
		Version: version, ConfigFile: f.config, ShowValues: f.showValues,
		Format: report.Format(f.output), ListWrites: f.writes, FailOn: model.Severity(f.failOn), BaselineFile: f.baseline,
		In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Messages: stderr, Log: log,
	}, err
}
