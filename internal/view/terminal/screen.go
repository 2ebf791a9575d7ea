package terminal

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"churn-exporter/internal/model"
	"churn-exporter/internal/view/report"
)

const (
	// enterScreen switches to the alternate screen, hides the cursor and turns off line wrapping.
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l"
	leaveScreen = "\x1b[?7h\x1b[?25h\x1b[?1049l"
	home        = "\x1b[H"
	eraseLine   = "\x1b[2K"
	eraseBelow  = "\x1b[J"
)

// TopOnScreen refreshes until ctx ends or q is pressed. The last screen is then printed, so that it can be copied.
func (v *View) TopOnScreen(ctx context.Context, keyboard io.Reader, screen *os.File, interval time.Duration) error {
	// The past makes a first screen, and the lists can follow.
	hasNews := func(status *model.Status) bool { return status.Ready || len(status.ReachSeconds) > 0 }
	if _, err := v.await(ctx, hasNews); err != nil {
		return err
	}
	last, err := v.snapshot(ctx)
	if err != nil {
		return err
	}
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	var lines []string
	defer func() { fmt.Fprintln(screen, strings.Join(lines, "\n")) }()
	restoreKeyboard := readKeys(keyboard, quit)
	defer restoreKeyboard()
	fmt.Fprint(screen, enterScreen)
	defer fmt.Fprint(screen, leaveScreen)

	top := last.top
	for {
		// A terminal that does not tell its size gives zeros, which are no limit.
		width, height, _ := term.GetSize(int(screen.Fd()))
		lines = layOut(&top, width, height)
		fmt.Fprint(screen, home+eraseLine+strings.Join(lines, "\r\n"+eraseLine)+eraseBelow)
		if !sleep(ctx, interval) {
			return nil
		}
		next, err := v.snapshot(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			top.Notes = slices.Concat([]string{"This screen is stale: " + err.Error()}, last.Notes)
		default:
			last = next
			top = next.top
		}
	}
}

func layOut(top *report.Top, width, height int) []string {
	lines := top.Lines(width, height)
	if height > 0 {
		return lines[:min(len(lines), height)]
	}
	return lines
}

// readKeys calls quit on q or Ctrl-C, which raw mode delivers as a byte.
func readKeys(keyboard io.Reader, quit func()) (restore func()) {
	file, ok := keyboard.(*os.File)
	if !ok {
		return func() {}
	}
	before, err := term.MakeRaw(int(file.Fd()))
	if err != nil {
		// It is no terminal, so a signal is the way out.
		return func() {}
	}
	go func() {
		defer quit()
		keys := make([]byte, 16)
		for {
			n, err := file.Read(keys)
			if err != nil || bytes.ContainsAny(keys[:n], "qQ\x03\x04") {
				return
			}
		}
	}()
	return func() { _ = term.Restore(int(file.Fd()), before) } // A terminal that has gone needs no restoring.
}
