package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"churn-exporter/internal/config"
	ui "churn-exporter/internal/http"
	"churn-exporter/internal/instant"
	"churn-exporter/internal/replay"
)

// analyzeHeapBytes keeps the collector from doubling a heap that replay's own limits have filled.
const analyzeHeapBytes = 440 << 20

type analyzeFlags struct {
	common       commonFlags
	output       reportFlags
	since, until boundFlag
	browse       browseFlags
}

func newAnalyzeCommand() *cobra.Command {
	var f analyzeFlags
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
		RunE: func(cmd *cobra.Command, files []string) error { return analyze(cmd, files, &f) },
	}
	set := cmd.Flags()
	f.output.register(set)
	set.Var(&f.since, "since", "only writes from this `time` on: 2026-03-01T10:00:00Z, or 30m before an audit log's end")
	set.Var(&f.until, "until", "only writes up to this `time`, given as for --since")
	f.browse.register(set)
	f.common.register(set, "warn")
	return cmd
}

func analyze(cmd *cobra.Command, names []string, flags *analyzeFlags) error {
	common := &flags.common
	opts := replay.Options{Since: flags.since.Bound, Until: flags.until.Bound, Filter: replay.Filter{
		Namespaces: common.namespaces, ExcludeNamespaces: common.excludeNamespaces,
		Resources: common.resources, ExcludeResources: common.excludeResources,
	}}
	cfg, configErr := config.Load(common.config)
	log, logErr := newLogger(cmd.ErrOrStderr(), common.logLevel, common.logFormat)
	files, filesErr := findInputs(names, cmd.InOrStdin())
	if len(names) == 0 {
		filesErr = errors.New("analyze needs a file, or - for standard input")
	}
	if err := errors.Join(filesErr, configErr, logErr, flags.output.validate(), flags.browse.validate(cmd.Flags()), opts.Validate()); err != nil {
		return err
	}
	server, err := flags.browse.bind(cmd.Context(), log)
	if err != nil {
		return err
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(analyzeHeapBytes))
	}

	ctx := cmd.Context()
	if files.isPipe {
		// Ctrl-C also ends the kubectl that feeds the pipe, and then the report is wanted.
		ctx = context.WithoutCancel(ctx)
	}
	in := newInspection(cmd, cfg, common, &flags.output)
	opts.Progress, opts.Listed = files.setJudged, in.pipeline.Listed
	files.beforeRead = in.report.Flush
	stop := showProgress(cmd.ErrOrStderr(), 0, func() string { return files.progress() + ": " + in.status() })
	result, err := replay.Run(ctx, files.files, opts, in.pipeline)
	stop()
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted")
	} else if err != nil {
		return err
	}
	covered := in.report.Cover(result.From, result.To, result.Unclassified)
	verdict := in.finish(cmd, result.Notes)
	if server == nil || verdict != nil && !errors.Is(verdict, errFindings) {
		return verdict
	}
	return cmp.Or(browse(cmd, server, ui.Options{
		State: in.state, Saved: &ui.Saved{Covered: covered, Notes: result.Notes}, Log: log,
		Admission: result.IsAuditLog, ShowValues: common.showValues,
	}), verdict)
}

// boundFlag is the value of --since or --until.
type boundFlag struct {
	replay.Bound
	text string
}

func (f *boundFlag) String() string { return f.text }
func (f *boundFlag) Type() string   { return "time" }

func (f *boundFlag) Set(text string) error {
	if ago, err := time.ParseDuration(text); err == nil && ago > 0 {
		*f = boundFlag{replay.Bound{Ago: ago}, text}
		return nil
	}
	// A time without a zone is in UTC, as the logs' are.
	for m := range instant.All(text) {
		if instant.Whole(text) {
			*f = boundFlag{replay.Bound{Time: m.Time}, text}
			return nil
		}
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04Z07:00", "2006-01-02T15:04", "2006-01-02 15:04"} {
		if t, err := time.Parse(layout, text); err == nil {
			*f = boundFlag{replay.Bound{Time: t}, text}
			return nil
		}
	}
	return errors.New("it is neither a time such as 2026-03-01T10:00:00Z nor a duration such as 30m")
}
