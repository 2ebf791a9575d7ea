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
	const eraseLine = "\r\x1b[K"
	every, before, after, last := 250*time.Millisecond, eraseLine, "", eraseLine
	if !IsTerminal(out) {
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
