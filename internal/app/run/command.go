package run

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"
)

// grace is how long a process has to end by itself. A controller that gives up its Lease needs a moment.
const grace = 10 * time.Second

// Command can be started many times.
type Command struct {
	Args, Env []string
	// Input returns what one start reads, which is closed when it ends. It may return nil.
	Input func() *os.File
	// Output takes both streams.
	Output io.Writer
	// ForceStop, once closed, cuts the grace short.
	ForceStop <-chan struct{}
	// TempDir is a folder to remove if this program is killed and cannot.
	TempDir string
}

// Process is one start.
type Process struct {
	command *Command
	cmd     *exec.Cmd
	// mark is in the environment of all its descendants.
	mark   string
	exited chan struct{}
	err    error
	// finish waits for the output, and releases what Start took.
	finish func()
}

// Start returns once the command is running.
func (c *Command) Start() (*Process, error) {
	p := &Process{command: c, cmd: exec.Command(c.Args[0], c.Args[1:]...), mark: "CHURN_EXPORTER_RUN=" + rand.Text(), exited: make(chan struct{})}
	// With a pipe of exec's own, Wait would also wait for every descendant.
	output, written, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer written.Close()
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = append(slices.Clone(c.Env), p.mark), written, written
	if input := c.Input(); input != nil {
		p.cmd.Stdin = input
		defer input.Close()
	}
	if err := startGroup(p.cmd); err != nil {
		output.Close()
		if notRun, ok := errors.AsType[*exec.Error](err); ok {
			err = notRun.Err
		} else if notRun, ok := errors.AsType[*os.PathError](err); ok {
			err = notRun.Err
		}
		return nil, fmt.Errorf("cannot start %s: %w", c.Args[0], err)
	}
	dismiss := p.guard()
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		// The command must not be held up by a reader that has gone.
		_, _ = io.Copy(c.Output, output)
		_, _ = io.Copy(io.Discard, output)
	}()
	go func() {
		defer close(p.exited)
		p.err = p.cmd.Wait()
	}()
	p.finish = func() {
		dismiss()
		_ = output.SetReadDeadline(time.Now().Add(time.Second)) // for a descendant that could not be found
		<-copied
		output.Close()
	}
	return p, nil
}

// Exited is closed when the command itself has ended. Its descendants may live on until Stop.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Err is the command's exit status, once it has Exited.
func (p *Process) Err() error { return p.err }

// Outlived reports whether any process is left, once the command has Exited.
func (p *Process) Outlived() bool { return p.isAlive() }

// Stop asks all the processes to end, and kills those that do not. It must be called once.
func (p *Process) Stop() {
	p.terminate()
	deadline := time.After(grace)
	for waiting := true; waiting && p.isAlive(); {
		select {
		case <-deadline:
			waiting = false
		case <-p.command.ForceStop:
			waiting = false
		case <-time.After(50 * time.Millisecond):
		}
	}
	// A process may fork while it is being killed. One that belongs to another user cannot be killed at all.
	for tries := 0; tries < 100 && p.isAlive(); tries++ {
		p.kill()
		time.Sleep(20 * time.Millisecond)
	}
	p.finish()
}
