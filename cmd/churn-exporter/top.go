package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"churn-exporter/internal/view/terminal"
)

func newTopCommand(program program) *cobra.Command {
	flags := viewFlags{program: program}
	var interval, duration time.Duration
	cmd := &cobra.Command{
		Use:   "top",
		Short: "Show the open findings and the busiest writers",
		Long: `Show the open findings and the busiest writers. In a terminal it refreshes until q is pressed;
elsewhere, and as JSON, it prints once. Exits 0 whatever it finds, and 2 on an error.` + program.sourceHelp(),
		Example: program.examples("top -n shop", "top --server http://127.0.0.1:9781 -o json"),
		Args:    cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if interval < 100*time.Millisecond || duration <= 0 {
			return errors.New("--interval must be at least 100ms, and --for above zero")
		}
		return flags.show(cmd, func(ctx context.Context, view *terminal.View, isDirect bool) error {
			if screen, ok := view.Out.(*os.File); ok && terminal.IsTerminal(screen) && !view.JSON && os.Getenv("TERM") != "dumb" {
				return view.TopOnScreen(ctx, cmd.InOrStdin(), screen, interval)
			}
			if !isDirect {
				duration = 0
			}
			return view.TopOnce(ctx, duration)
		})
	}
	cmd.Flags().DurationVar(&interval, "interval", 2*time.Second, "time between refreshes")
	cmd.Flags().DurationVar(&duration, "for", 30*time.Second, "without an exporter, how long to watch before printing once")
	flags.register(cmd)
	return cmd
}
