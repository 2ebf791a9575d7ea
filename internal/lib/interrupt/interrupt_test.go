//go:build unix

package interrupt

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

const childVariable = "INTERRUPT_TEST_CHILD"

// TestMain lets the test binary be the program that gets the signals.
func TestMain(m *testing.M) {
	mode := os.Getenv(childVariable)
	if mode == "" {
		m.Run()
		return
	}
	first := Context()
	var second <-chan struct{}
	if mode != "plain" {
		ctx, release := Second(first)
		second = ctx.Done()
		if mode == "released" {
			release()
		}
	}
	fmt.Println("started")
	<-first.Done()
	fmt.Println("canceled")
	select {
	case <-second:
	case <-time.After(time.Minute):
		os.Exit(1)
	}
}

func TestTwoSignals(t *testing.T) {
	for _, c := range []struct {
		why, mode string
		signal    os.Signal
		wantCode  int
	}{
		{"the second Ctrl-C ends the program", "plain", os.Interrupt, exitInterrupted},
		{"a listener gets it instead", "listening", os.Interrupt, 0},
		{"a closed terminal counts too, for a listener", "listening", syscall.SIGHUP, 0},
		{"a listener that is done no longer gets it", "released", syscall.SIGTERM, exitInterrupted},
	} {
		t.Run(c.why, func(t *testing.T) {
			child := exec.CommandContext(t.Context(), os.Args[0])
			child.Env = append(os.Environ(), childVariable+"="+c.mode)
			output, err := child.StdoutPipe()
			if err != nil {
				t.Fatal(err)
			}
			if err := child.Start(); err != nil {
				t.Fatal(err)
			}
			lines := bufio.NewScanner(output)
			for _, want := range []string{"started", "canceled"} {
				lines.Scan()
				if lines.Text() != want {
					t.Fatalf("the program said %q, want %q", lines.Text(), want)
				}
				if err := child.Process.Signal(c.signal); err != nil {
					t.Fatal(err)
				}
			}
			_ = child.Wait() // The exit code is checked next.
			if got := child.ProcessState.ExitCode(); got != c.wantCode {
				t.Errorf("exit code %d, want %d", got, c.wantCode)
			}
		})
	}
}
