package serve

import (
	"errors"
	"fmt"

	"churn-exporter/internal/informer"
	"churn-exporter/internal/lib/listen"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/file"
	"churn-exporter/internal/view/metrics"
)

// SourceOptions says which sources are on, and what they look at.
type SourceOptions struct {
	Version    string
	Kubeconfig Kubeconfig
	Scope      Scope
	Past       Past
	Webhook    Webhook
	Controller Controller

	// isDaemon is set by serve, which runs for so long that its CPU matters.
	isDaemon bool
}

// Scope holds the names and globs that choose namespaces and resources.
type Scope struct {
	Namespaces, ExcludeNamespaces []string
	Resources, ExcludeResources   []string
}

// Filter applies the scope where there is no discovery.
func (s Scope) Filter() file.Filter {
	return file.Filter{Namespaces: s.Namespaces, ExcludeNamespaces: s.ExcludeNamespaces, Resources: s.Resources, ExcludeResources: s.ExcludeResources}
}

func (s Scope) informerOptions() informer.Options {
	return informer.Options{Namespaces: s.Namespaces, ExcludeNamespaces: s.ExcludeNamespaces, Resources: s.Resources, ExcludeResources: s.ExcludeResources}
}

// Webhook configures the admission source. The zero value turns it off.
type Webhook struct {
	Address string
	listen.TLSFiles
}

func (w Webhook) validate() error {
	switch {
	case w.Address != "" && (w.Cert == "" || w.Key == ""):
		return errors.New("--admission.listen-address needs --admission.tls-cert-file and --admission.tls-key-file")
	case w.Address == "" && w != Webhook{}:
		return errors.New("the --admission.* files have no effect without --admission.listen-address")
	default:
		return nil
	}
}

// Controller configures the tap, and the scraping of one controller's workqueue metrics. The zero value turns both off.
type Controller struct {
	MetricsURL, TapAddress, KubeconfigOut string
}

func (c Controller) validateTap() error {
	switch {
	case (c.TapAddress == "") != (c.KubeconfigOut == ""):
		return errors.New("--tap.listen-address and --tap.kubeconfig-out need each other")
	case c.TapAddress != "" && !listen.IsLoopback(c.TapAddress):
		return fmt.Errorf("--tap.listen-address %s is not on loopback, as 127.0.0.1:9782 is: the tap is for a controller in the same Pod", c.TapAddress)
	}
	return nil
}

// Counters count the events that do not pass through the pipeline.
type Counters struct {
	Shed func(model.ShedReason)
	// Reviewed and Controller are set in the daemon alone.
	Reviewed   func(outcome string)
	Controller *metrics.Controller
}
