package terminal

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

// IsTerminal reports whether out is a terminal.
func IsTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// ShowProgress keeps one line up to date on a terminal. Elsewhere it prints a line
// every logEvery, or none if that is zero. The function that it returns ends it.
func ShowProgress(out io.Writer, logEvery time.Duration, line func() string) (stop func()) {
	const clearLine = "\r\x1b[K"
	isTerminal := IsTerminal(out)
	every := logEvery
	if isTerminal {
		every = 250 * time.Millisecond
	}
	if every == 0 {
		return func() {}
	}
	done := make(chan struct{})
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				if isTerminal {
					fmt.Fprint(out, clearLine, line())
				} else {
					fmt.Fprintln(out, line())
				}
			case <-done:
				if isTerminal {
					fmt.Fprint(out, clearLine)
				}
				return
			}
		}
	}()
	return func() {
		close(done)
		<-stopped
	}
}
