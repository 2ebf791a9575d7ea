package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"churn-exporter/internal/app/serve"
	"churn-exporter/internal/lib/logging"
	"churn-exporter/internal/model"
	"churn-exporter/internal/view/client"
	"churn-exporter/internal/view/report"
	"churn-exporter/internal/view/terminal"
)

// viewFlags are those of top and watch.
type viewFlags struct {
	program          program
	filter           model.Filter
	output           string
	server, exporter string
	access           client.Access
	direct, all      bool
	kubeconfig       serve.Kubeconfig
	// embedded is for the exporter that runs in this process if no other is used.
	embedded serve.Options
}

func (f *viewFlags) register(cmd *cobra.Command) {
	set := cmd.Flags()
	a := &f.access
	set.SortFlags = false
	set.StringVarP(&f.filter.Namespace, "namespace", "n", "", "only this `namespace` (default: all)")
	set.BoolVarP(&f.all, "all-namespaces", "A", false, "all namespaces, as without -n")
	set.StringVarP(&f.output, "output", "o", string(report.Table), "`format`: table or json")
	registerLookBack(set, &f.embedded.Sources.Past, serve.DefaultLookBack)
	set.StringVar(&f.server, "server", "", "`URL` of an exporter's UI, such as http://127.0.0.1:9781")
	set.StringVar(&f.exporter, "exporter", "", "forward the port of the exporter in this `namespace[/pod]`")
	set.BoolVar(&f.direct, "direct", false, "watch the cluster from here, with no exporter")
	set.StringVar(&a.Username, "username", "", "user `name` for the UI's basic auth")
	set.StringVar(&a.PasswordFile, "password-file", "", "`file` with the password (default: $"+client.PasswordVariable+")")
	set.StringVar(&a.CAFile, "certificate-authority", "", "CA `file` for the UI's certificate (default: the system's)")
	set.StringVar(&a.CertFile, "client-certificate", "", "certificate `file` to show to the UI")
	set.StringVar(&a.KeyFile, "client-key", "", "its key `file`")
	set.StringVar(&a.ServerName, "tls-server-name", "", "`name` to expect in the UI's certificate")
	set.BoolVar(&a.Insecure, "insecure-skip-tls-verify", false, "do not check the UI's certificate")
	set.StringVar(&f.kubeconfig.Path, "kubeconfig", "", "kubeconfig `file` (default: $KUBECONFIG, then ~/.kube/config)")
	set.StringVar(&f.kubeconfig.Context, "context", "", "`name` of the kubeconfig context (default: the current one)")
	set.StringVar(&f.embedded.ConfigFile, "config", "", "YAML `file` with thresholds, expected churn and controllers; implies --direct")
	set.BoolVar(&f.embedded.ShowValues, "show-values", false, "do not mask values (Secrets stay hashed); implies --direct")
	f.completeFlags(cmd)
}

func (f *viewFlags) wantsDirect() bool {
	return f.direct || f.embedded.ConfigFile != "" || f.embedded.ShowValues
}

// usesExporter reports whether a running exporter is read. The kubectl plugin looks for one unless it is told not to.
func (f *viewFlags) usesExporter() bool {
	return f.server != "" || f.exporter != "" || f.program.isPlugin() && !f.wantsDirect()
}

func (f *viewFlags) validate() error {
	problems := []error{f.embedded.Sources.Past.Validate()}
	if format := report.Format(f.output); format != report.Table && format != report.JSON {
		problems = append(problems, fmt.Errorf("--output is %q, not table or json", f.output))
	}
	namesExporter := f.server != "" || f.exporter != ""
	namesTwoSources := f.server != "" && f.exporter != "" || namesExporter && f.wantsDirect()
	if namesTwoSources {
		problems = append(problems, errors.New("give one of --server, --exporter and --direct; --config and --show-values imply --direct, as an exporter has its own"))
	}
	if f.access != (client.Access{}) && !f.usesExporter() {
		problems = append(problems, errors.New("the password and TLS flags are for an exporter's UI: give --server or --exporter"))
	}
	return errors.Join(problems...)
}

// show calls use with a view on the exporter that the flags name. Without one, it runs an exporter in this process until use returns.
func (f *viewFlags) show(cmd *cobra.Command, use func(ctx context.Context, view *terminal.View, isDirect bool) error) error {
	if err := f.validate(); err != nil {
		return err
	}
	if f.all {
		f.filter.Namespace = ""
	}
	view := &terminal.View{Filter: f.filter, JSON: report.Format(f.output) == report.JSON, Out: cmd.OutOrStdout(), Messages: cmd.ErrOrStderr()}
	view.LookBack = f.embedded.Sources.Past.LookBack
	api, err := f.connect(cmd.Context())
	switch {
	case err == nil:
		view.Client = api
		return use(cmd.Context(), view, false)
	case errors.Is(err, client.ErrNone):
		fmt.Fprintf(view.Messages, "warning: %v, so the cluster is watched from here\n", err)
	case !errors.Is(err, errDirect):
		return err
	}
	return f.showDirect(cmd.Context(), view, func() error { return use(cmd.Context(), view, true) })
}

// showDirect points view at an exporter that runs in this process for as long as use does.
func (f *viewFlags) showDirect(ctx context.Context, view *terminal.View, use func() error) error {
	f.embedded.Sources = serve.SourceOptions{
		Version: version, Kubeconfig: f.kubeconfig, Past: f.embedded.Sources.Past,
		Scope: serve.Scope{Namespaces: []string{f.filter.Namespace}, Resources: []string{f.filter.Resource}},
	}
	return serve.Embed(ctx, f.embedded, func(api http.Handler) error {
		view.Client = client.Local("the cluster", api)
		return use()
	})
}

var errDirect = errors.New("no exporter is asked for")

func (f *viewFlags) connect(ctx context.Context) (*client.Client, error) {
	if f.server != "" {
		return f.access.At(f.server)
	}
	if !f.usesExporter() {
		return nil, errDirect
	}
	// All that client-go would log comes back as an error too.
	logging.RouteKlog(zerolog.Nop())
	restConfig, err := f.kubeconfig.Load(version)
	if err != nil {
		return nil, err
	}
	_, home := f.kubeconfig.Current()
	pod, err := client.Find(ctx, restConfig, client.Search{Exporter: f.exporter, Subject: f.filter.Namespace, Home: home})
	if err != nil {
		return nil, err
	}
	return f.access.Through("Pod "+pod.Name, pod.Dial)
}
