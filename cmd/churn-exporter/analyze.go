package main

import (
	"errors"

	"github.com/spf13/cobra"

	"churn-exporter/internal/app/oneshot"
)

func newAnalyzeCommand() *cobra.Command {
	var flags reportFlags
	var opts oneshot.AnalyzeOptions
	var since, until boundFlag
	cmd := &cobra.Command{
		Use:   "analyze FILE...",
		Short: "Report on saved watch events, versions of objects or audit logs",
		Long: `Report on saved watch events, successive versions of objects, or audit logs.
Files may be JSON or YAML, plain or gzipped; - is standard input.
Audit logs may be in any order, as a cloud or a log store exports them, and in directories or tar archives.
Exits 0 with no findings, 1 with some, and 2 on an error.`,
		Example: `  kubectl get deployments -w -o json --show-managed-fields --output-watch-events > watch.json
  churn-exporter analyze watch.json

  churn-exporter analyze before.yaml after.yaml
  churn-exporter analyze --output markdown audit-*.log.gz
  churn-exporter analyze --ui --since 30m must-gather.tar.gz`,
		RunE: func(cmd *cobra.Command, files []string) error {
			opts.Files = files
			opts.Replay.Filter = flags.scope.Filter()
			opts.Replay.Since = since.Bound
			opts.Replay.Until = until.Bound
			common, logErr := flags.options(cmd, cmd.ErrOrStderr())
			analysis, err := oneshot.NewAnalysis(common, opts)
			if !opts.Browse && cmd.Flags().Changed("ui.listen-address") {
				err = errors.Join(err, errors.New("--ui.listen-address has no effect without --ui"))
			}
			if err := errors.Join(logErr, err); err != nil {
				return err
			}
			return analysis.Run(cmd.Context())
		},
	}
	set := cmd.Flags()
	flags.registerOutput(set)
	set.Var(&since, "since", "only writes from this `time` on: 2026-03-01T10:00:00Z, or 30m before an audit log's end")
	set.Var(&until, "until", "only writes up to this `time`, given as for --since")
	set.BoolVar(&opts.Browse, "ui", false, "after the report, serve the pages and /api/v1 on the result until Ctrl-C")
	set.StringVar(&opts.Address, "ui.listen-address", "127.0.0.1:9781", "loopback `address` of those pages; port 0 takes a free one")
	flags.register(set, "warn")
	return cmd
}
