package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"churn-exporter/internal/app/oneshot"
)

func newCheckCommand() *cobra.Command {
	var flags reportFlags
	var opts oneshot.CheckOptions
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Watch a cluster for a while, and report",
		Long: `Watch a cluster for a while, and report every finding raised. Ctrl-C ends it early.
Exits 0 with no findings, 1 with some (see --fail-on), and 2 on an error.`,
		Example: `  churn-exporter check --for 2m --namespaces shop
  churn-exporter check --look-back 1h --for 0s
  churn-exporter check --for 10m --resources '*.example.com,deployments' --output markdown`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts.Sources = flags.sources(opts.Sources)
			common, logErr := flags.options(cmd, cmd.ErrOrStderr())
			check, err := oneshot.NewCheck(common, opts)
			if err := errors.Join(logErr, err); err != nil {
				return err
			}
			return check.Run(cmd.Context())
		},
	}
	set := cmd.Flags()
	set.DurationVar(&opts.For, "for", 2*time.Minute, "how long to watch, once the first lists are in; 0s with --look-back reports at once")
	registerLookBack(set, &opts.Sources.Past, 0)
	registerStrict(set, &opts.Strict)
	registerMetricsURL(set, &opts.Sources.Controller)
	flags.registerOutput(set)
	flags.register(set, "error")
	registerKubeconfig(set, &opts.Sources.Kubeconfig)
	registerWebhook(set, &opts.Sources.Webhook)
	return cmd
}
