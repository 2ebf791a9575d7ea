package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"churn-exporter/internal/record"
	"churn-exporter/internal/report"
)

// commonFlags are those of every command.
type commonFlags struct {
	namespaces, excludeNamespaces []string
	resources, excludeResources   []string
	config                        string
	showValues                    bool
	logLevel, logFormat           string
}

func (f *commonFlags) register(set *pflag.FlagSet, logLevel string) {
	set.SortFlags = false
	set.StringSliceVar(&f.namespaces, "namespaces", nil, "only these `names` (default: all, and cluster-scoped resources)")
	set.StringSliceVar(&f.excludeNamespaces, "exclude-namespaces", nil, "leave out these `names` or globs")
	set.StringSliceVar(&f.resources, "resources", nil,
		"only these `names` or globs, such as deployments.apps or '*.cert-manager.io' (default: all but Secrets and Events)")
	set.StringSliceVar(&f.excludeResources, "exclude-resources", nil, "leave out these `names` or globs")
	set.StringVar(&f.config, "config", "", "YAML `file` with thresholds and expected churn")
	set.BoolVar(&f.showValues, "show-values", false, "do not mask ConfigMap data, env values and likely credentials (Secrets stay hashed)")
	set.StringVar(&f.logLevel, "log.level", logLevel, "`level`: debug, info, warn or error")
	set.StringVar(&f.logFormat, "log.format", "text", "`format`: text or json")
}

// clusterFlags are those of the commands that watch a cluster.
type clusterFlags struct {
	kubeconfig, context string
	admission           admissionFlags
	controller          controllerFlags
}

type admissionFlags struct {
	address, certFile, keyFile, clientCAFile string
}

func (f *clusterFlags) registerKubeconfig(set *pflag.FlagSet) {
	set.StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default: $KUBECONFIG, ~/.kube/config, then the Pod's service account)")
	set.StringVar(&f.context, "context", "", "`name` of the kubeconfig context (default: the current one)")
}

func (f *clusterFlags) register(set *pflag.FlagSet) {
	f.registerKubeconfig(set)
	a := &f.admission
	set.StringVar(&a.address, "admission.listen-address", "", "`address` of the webhook that counts dropped no-ops (default: off)")
	set.StringVar(&a.certFile, "admission.tls-cert-file", "", "the webhook's certificate `file`, reloaded when it changes")
	set.StringVar(&a.keyFile, "admission.tls-key-file", "", "the webhook's key `file`")
	set.StringVar(&a.clientCAFile, "admission.client-ca-file", "", "CA `file` that the webhook's callers must have a certificate from")
}

func (a admissionFlags) validate() error {
	switch {
	case a.address != "" && (a.certFile == "" || a.keyFile == ""):
		return errors.New("--admission.listen-address needs --admission.tls-cert-file and --admission.tls-key-file")
	case a.address == "" && a != admissionFlags{}:
		return errors.New("the --admission.* files have no effect without --admission.listen-address")
	default:
		return nil
	}
}

// reportFlags are those of the commands that end with a report.
type reportFlags struct {
	output, failOn string
	writes         bool
}

func (f *reportFlags) register(set *pflag.FlagSet) {
	set.StringVarP(&f.output, "output", "o", string(report.Table), "`format`: table, json or markdown")
	set.StringVar(&f.failOn, "fail-on", string(record.Info), "the lowest `severity` of finding that makes the exit code 1: info or warning")
	set.BoolVar(&f.writes, "writes", false, "also list every update")
}

func (f *reportFlags) validate() error {
	var problems []error
	if !slices.Contains(report.Formats(), report.Format(f.output)) {
		problems = append(problems, fmt.Errorf("--output is %q, not table, json or markdown", f.output))
	}
	if severity := record.Severity(f.failOn); severity != record.Info && severity != record.Warning {
		problems = append(problems, fmt.Errorf("--fail-on is %q, not info or warning", f.failOn))
	}
	return errors.Join(problems...)
}
