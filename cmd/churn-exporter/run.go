package main

import (
	"errors"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"churn-exporter/internal/app/oneshot"
)

func newRunCommand() *cobra.Command {
	var flags reportFlags
	var opts oneshot.RunOptions
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run a controller behind a proxy, and report what it sends and what wakes it",
		Long: `Run a command with KUBECONFIG pointing at a proxy, and report what it writes in vain, what it
reads outside its cache and what wakes it. The command's output goes to standard error.
{kubeconfig} in its arguments is replaced with that file, for a program that ignores the variable.
Exits 0 if it passes, 1 on a finding or a write after a restart, and 2 if the run is inconclusive.`,
		Example: `  # A correct controller that starts on a settled cluster writes nothing
  churn-exporter run --restarts 2 -- go run ./cmd

  # Why is its workqueue so busy?
  churn-exporter run --for 1m --workqueue.metrics-url http://127.0.0.1:8080/metrics -- \
    go run ./cmd --metrics-bind-address=127.0.0.1:8080 --metrics-secure=false`,
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.Command = args
			opts.Sources = flags.sources(opts.Sources)
			common, logErr := flags.options(cmd, zerolog.SyncWriter(cmd.ErrOrStderr()))
			run, err := oneshot.NewRun(common, opts)
			if err := errors.Join(logErr, err); err != nil {
				return err
			}
			return run.Run(cmd.Context())
		},
	}
	set := cmd.Flags()
	set.SetInterspersed(false)
	set.DurationVar(&opts.Plan.For, "for", 2*time.Minute, "how long each start may run from its first request, and how long to wait for that request")
	set.IntVar(&opts.Plan.Restarts, "restarts", 0, "restart the command `N` times once it has settled, and fail on any write after that")
	set.DurationVar(&opts.Plan.Settle, "settle", 5*time.Second, "how long without a write counts as settled")
	set.StringVar(&opts.Plan.Ready, "ready", "", "shell `command` that must succeed before a start can settle; it is tried every second")
	registerStrict(set, &opts.Plan.Strict)
	registerMetricsURL(set, &opts.Sources.Controller)
	flags.registerOutput(set)
	flags.register(set, "error")
	set.Lookup("output").Usage = "`format`: table, json, markdown or junit"
	set.Lookup("strict").Usage += ", and on a Normal Event after a restart"
	set.Lookup("resources").Usage = "only these `names` or globs, such as deployments.apps or '*.cert-manager.io' (default: all)"
	registerKubeconfig(set, &opts.Sources.Kubeconfig)
	return cmd
}
