package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	ui "churn-exporter/internal/http"
	"churn-exporter/internal/listen"
	"churn-exporter/internal/record"
)

// browseFlags are those of analyze --ui.
type browseFlags struct {
	enabled bool
	address string
}

func (f *browseFlags) register(set *pflag.FlagSet) {
	set.BoolVar(&f.enabled, "ui", false, "after the report, serve the pages and /api/v1 on the result until Ctrl-C")
	set.StringVar(&f.address, "ui.listen-address", "127.0.0.1:9781", "loopback `address` of those pages; port 0 takes a free one")
}

func (f *browseFlags) validate(set *pflag.FlagSet) error {
	switch {
	case !f.enabled && set.Changed("ui.listen-address"):
		return errors.New("--ui.listen-address has no effect without --ui")
	case !listen.IsLoopback(f.address):
		return fmt.Errorf("--ui.listen-address %q is not on loopback, such as 127.0.0.1:9781, and would show object contents to the network", f.address)
	default:
		return nil
	}
}

// bind comes before the input is read, so that a clash does not waste a long run. Without --ui it returns nil.
func (f *browseFlags) bind(ctx context.Context, log zerolog.Logger) (*listen.Server, error) {
	if !f.enabled {
		return nil, nil
	}
	server, err := listen.Bind(ctx, listen.Options{Address: f.address, Log: log})
	if err != nil {
		return nil, fmt.Errorf("--ui.listen-address: %w", err)
	}
	return server, nil
}

// browse serves the pages on a finished inspection.
func browse(cmd *cobra.Command, server *listen.Server, opts ui.Options) error {
	ctx := cmd.Context()
	if ctx.Err() != nil {
		// That Ctrl-C was for the command that fed the pipe.
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(context.WithoutCancel(ctx), os.Interrupt, syscall.SIGTERM)
		defer stop()
	}
	opts.State.Conclude()
	opts.Now = func() time.Time { return opts.Saved.To }
	opts.Coverage, opts.Ready = func() []record.Coverage { return nil }, func() bool { return true }
	opts.Version, opts.Loopback = version, true
	fmt.Fprintf(cmd.ErrOrStderr(), "Serving the result on http://%s until Ctrl-C.\n", server.Address())
	return server.Run(ctx, ui.New(opts))
}
