// Command operator runs the Widget controller, for the tests of `churn-exporter run`.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"churn-exporter/test/operator/widget"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() error {
	bug := flag.String("bug", "", fmt.Sprint("one of ", widget.Bugs()))
	namespace := flag.String("namespace", "default", "the namespace to watch")
	resync := flag.Duration("resync", 0, "reconcile each Widget again after this long")
	work := flag.Duration("work", 0, "how long each reconcile takes")
	lease := flag.Duration("leader-elect", 0, "elect a leader, with a Lease of this duration")
	metrics := flag.String("metrics-bind-address", "0", "the address of /metrics; 0 turns it off")
	flag.Parse()
	if *bug != "" && !slices.Contains(widget.Bugs(), widget.Bug(*bug)) {
		return fmt.Errorf("--bug is %q, not one of %s", *bug, widget.Bugs())
	}
	if os.Getenv("KUBECONFIG") == "" {
		return errors.New("set KUBECONFIG: a buggy operator should not find a cluster by itself")
	}
	log.SetLogger(klog.Background())
	restConfig, err := config.GetConfig()
	if err != nil {
		return err
	}
	mgr, err := manager.New(restConfig, manager.Options{
		Scheme:  widget.Scheme(),
		Cache:   cache.Options{DefaultNamespaces: map[string]cache.Config{*namespace: {}}},
		Metrics: server.Options{BindAddress: *metrics},

		LeaderElection:          *lease > 0,
		LeaderElectionID:        "widget-operator",
		LeaderElectionNamespace: *namespace,
		LeaseDuration:           lease,
		RenewDeadline:           new(*lease * 9 / 10),
		RetryPeriod:             new(500 * time.Millisecond),
	})
	if err != nil {
		return err
	}
	reconciler := &widget.Reconciler{
		Client:   mgr.GetClient(),
		Uncached: mgr.GetAPIReader(),
		Bug:      widget.Bug(*bug),
		Work:     *work,
		Resync:   *resync,
		Recorder: mgr.GetEventRecorderFor("widget"), //nolint:staticcheck // Most operators still use this recorder.
	}
	if err := reconciler.Register(mgr); err != nil {
		return err
	}
	return mgr.Start(signals.SetupSignalHandler())
}
