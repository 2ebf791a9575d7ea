package oneshot

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// holdSignals keeps a second Ctrl-C or a closed terminal from ending the program before it has
// cleaned up. The first signal ends the context, and the second closes hurry.
func holdSignals(ctx context.Context) (_ context.Context, hurry <-chan struct{}, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	signals, second, released := make(chan os.Signal, 2), make(chan struct{}), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	go func() {
		for _, respond := range []func(){cancel, func() { close(second) }} {
			select {
			case <-signals:
				respond()
			case <-released:
				return
			}
		}
	}()
	return ctx, second, func() {
		signal.Stop(signals)
		close(released)
		cancel()
	}
}
