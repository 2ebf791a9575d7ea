// Package interrupt is the one place where the program handles Ctrl-C and SIGTERM.
//
// The first signal cancels a context, so that the program can finish its work. The second ends
// the program at once, unless the code that is running has asked for it with Second.
package interrupt

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
)

// exitInterrupted is what a shell reports for a program that Ctrl-C has ended.
const exitInterrupted = 130

type handler struct {
	signals chan os.Signal
	// second is canceled by the second signal, in place of the exit, while there are listeners.
	second    context.Context
	listeners atomic.Int32
}

type handlerKey struct{}

// Context returns a context that the first signal cancels. main calls it once.
func Context() context.Context {
	first, cancelFirst := context.WithCancel(context.Background())
	second, cancelSecond := context.WithCancel(context.Background())
	h := &handler{signals: make(chan os.Signal, 2), second: second}
	signal.Notify(h.signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-h.signals
		cancelFirst()
		for range h.signals {
			if h.listeners.Load() == 0 {
				os.Exit(exitInterrupted)
			}
			cancelSecond()
		}
	}()
	return context.WithValue(first, handlerKey{}, h)
}

// Second returns a context that the second signal cancels. Until release is called, no signal
// ends the program, so the caller can clean up: SIGHUP and SIGQUIT then count as Ctrl-C too.
//
// If ctx does not descend from Context, as in a test, the result is never canceled.
func Second(ctx context.Context) (second context.Context, release func()) {
	h, isHandled := ctx.Value(handlerKey{}).(*handler)
	if !isHandled {
		return context.Background(), func() {}
	}
	h.listeners.Add(1)
	signal.Notify(h.signals, syscall.SIGHUP, syscall.SIGQUIT)
	return h.second, func() {
		signal.Reset(syscall.SIGHUP, syscall.SIGQUIT)
		h.listeners.Add(-1)
	}
}
