package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"churn-exporter/internal/logqueue"
)

func isTerminal(out io.Writer) bool {
	if queue, ok := out.(*logqueue.Queue); ok {
		out = queue.Out
	}
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// showProgress keeps one line up to date on a terminal. Elsewhere it prints a line
// every logEvery, or none if that is zero. The function that it returns ends it.
func showProgress(out io.Writer, logEvery time.Duration, line func() string) (stop func()) {
	const eraseLine = "\r\x1b[K"
	every, before, after, last := 250*time.Millisecond, eraseLine, "", eraseLine
	if !isTerminal(out) {
		every, before, after, last = logEvery, "", "\n", ""
	}
	if every == 0 {
		return func() {}
	}
	done, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				fmt.Fprint(out, before, line(), after)
			case <-done:
				fmt.Fprint(out, last)
				return
			}
		}
	}()
	return func() {
		close(done)
		<-stopped
	}
}
