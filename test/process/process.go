// Package process runs a server as a child that cannot outlive its parent.
package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// Process is a running or finished child.
type Process struct {
	cmd     *exec.Cmd
	logPath string
	done    chan struct{}
}

// Start runs cmd and appends its output to the file at logPath.
func Start(cmd *exec.Cmd, logPath string) (*Process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout = log
	cmd.Stderr = log

	p := &Process{cmd: cmd, logPath: logPath, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the starting thread ends, so
		// that thread is held for as long as the child runs.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		release, err := startChild(cmd)
		started <- err
		if err != nil {
			return
		}
		_ = cmd.Wait() // ProcessState holds the outcome.
		release()
		close(p.done)
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s: %w", p.name(), err)
	}
	return p, nil
}

func (p *Process) name() string { return filepath.Base(p.cmd.Path) }

// PID is the child's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed once the child has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Signal sends sig, such as SIGSTOP to make a server hang.
func (p *Process) Signal(sig os.Signal) error { return p.cmd.Process.Signal(sig) }

// Kill ends the child at once and waits for it. It may be called again.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It fails only if the child is already gone.
	<-p.done
}

// Stop sends SIGTERM, and returns an error unless the child exits with status 0
// within grace. Either way the child is gone when Stop returns.
func (p *Process) Stop(grace time.Duration) error {
	if err := p.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	select {
	case <-p.done:
	case <-time.After(grace):
		p.Kill()
		return p.failure(fmt.Errorf("still running %s after SIGTERM", grace))
	}
	if !p.cmd.ProcessState.Success() {
		return p.failure(errors.New(p.cmd.ProcessState.String()))
	}
	return nil
}

// Await calls ready until it returns nil. If the child exits or ctx ends
// first, it returns an error that quotes the log.
func (p *Process) Await(ctx context.Context, ready func(context.Context) error) error {
	for {
		attempt, cancel := context.WithTimeout(ctx, 10*time.Second)
		err := ready(attempt)
		cancel()
		if err == nil {
			return nil
		}
		select {
		case <-p.done:
			return p.failure(errors.New(p.cmd.ProcessState.String()))
		case <-ctx.Done():
			return p.failure(fmt.Errorf("%w while waiting: %w", ctx.Err(), err))
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// Logs is everything that the child has written so far.
func (p *Process) Logs() string {
	data, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(data)
}

// LogTail is the last lines of Logs.
func (p *Process) LogTail() string {
	lines := strings.Split(strings.TrimSpace(p.Logs()), "\n")
	return strings.Join(lines[max(0, len(lines)-30):], "\n")
}

func (p *Process) failure(err error) error {
	return fmt.Errorf("%s: %w; its log ends:\n%s", p.name(), err, p.LogTail())
}
