package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"churn-exporter/internal/informer"
	"churn-exporter/internal/view/report"
	"churn-exporter/internal/view/terminal"
)

func newTopCommand(program program) *cobra.Command {
	flags := viewFlags{program: program}
	var interval, duration time.Duration
	var storage bool
	cmd := &cobra.Command{
		Use:   "top",
		Short: "Show the open findings and the busiest writers",
		Long: `Show the open findings and the busiest writers. In a terminal it refreshes until q is pressed;
elsewhere, and as JSON, it prints once. Exits 0 whatever it finds, and 2 on an error.` + program.sourceHelp(),
		Example: program.examples("top -n shop", "top --storage", "top --server http://127.0.0.1:9781 -o json"),
		Args:    cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if interval < 100*time.Millisecond || duration < 0 {
			return errors.New("--interval must be at least 100ms, and --for must not be negative")
		}
		past := &flags.embedded.Sources.Past
		screen, isFile := cmd.OutOrStdout().(*os.File)
		refreshes := isFile && terminal.IsTerminal(screen) && report.Format(flags.output) != report.JSON && os.Getenv("TERM") != "dumb"
		switch {
		case storage:
			// The objects that stay are known only from the lists.
			past.Lists = informer.ListsWithPast
		case refreshes:
			past.Lists = informer.ListsAfterPast
		case duration == 0 && past.LookBack > 0:
			past.Lists = informer.NoLists
		case duration == 0:
			duration = terminal.ShortestWatch
		}
		return flags.show(cmd, func(ctx context.Context, view *terminal.View, isDirect bool) error {
			view.Storage = storage
			switch {
			case refreshes:
				return view.TopOnScreen(ctx, cmd.InOrStdin(), screen, interval)
			case !isDirect:
				return view.TopOnce(ctx, 0)
			case duration > 0 || storage:
				return view.TopOnce(ctx, duration)
			}
			err := view.TopOfPast(ctx)
			if !errors.Is(err, terminal.ErrLittlePast) {
				return err
			}
			fmt.Fprintf(view.Messages, "warning: %v\n", err)
			past.Lists = informer.ListsWithPast
			return flags.showDirect(ctx, view, func() error { return view.TopOnce(ctx, terminal.ShortestWatch) })
		})
	}
	cmd.Flags().BoolVar(&storage, "storage", false, "show what fills etcd: the objects that stay, and old revisions")
	cmd.Flags().DurationVar(&interval, "interval", 2*time.Second, "time between refreshes")
	cmd.Flags().DurationVar(&duration, "for", 0, "without an exporter, how long to watch live before printing once (default: 30s if the API server remembers less than that)")
	flags.register(cmd)
	return cmd
}
