// Command churn-exporter finds the controllers that keep writing to a Kubernetes cluster for nothing.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"churn-exporter/internal/app/oneshot"
	"churn-exporter/internal/lib/interrupt"
	"churn-exporter/internal/view/report"
)

const (
	exitFindings = 1
	exitError    = 2
)

func main() {
	if version == unversioned {
		version = recordedVersion()
	}
	os.Exit(run(interrupt.Context(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newServeCommand()
	name := programAt(os.Args[0])
	root.Use = "churn-exporter"
	root.Version = version
	root.Long = overview
	root.Example = overviewExamples
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.Args = nil
	root.AddCommand(newServeCommand(), newCheckCommand(), newRunCommand(), newAnalyzeCommand(), newTopCommand(name), newWatchCommand(name))
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.SetArgs(name.adapt(root, args))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, oneshot.ErrFindings):
		return exitFindings
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		line = strings.TrimSpace(line)
		if line != "" {
			fmt.Fprintln(stderr, "error:", report.Printable(line))
		}
	}
	return exitError
}

const overview = `churn-exporter shows which controller keeps writing to a Kubernetes cluster, to which
field, whether that changes anything, and how to stop it. Without a command, it serves.`

const overviewExamples = `  # Watch the current context: metrics on :9780, the UI on http://127.0.0.1:9781
  churn-exporter

  # See who loops, and then each write to one object
  churn-exporter top -n shop
  churn-exporter watch deploy web -n shop

  # Fail a CI job if anything in one namespace loops
  churn-exporter check --for 2m --namespaces shop

  # Test your own operator: restart it twice, and fail if it writes again
  churn-exporter run --restarts 2 -- go run ./cmd

  # Look into a recording
  kubectl get deployments -w -o json --show-managed-fields --output-watch-events > watch.json
  churn-exporter analyze watch.json`
