package run

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

// gracePeriod is how long a process has to end after SIGTERM. A controller needs a moment to release its Lease.
const gracePeriod = 10 * time.Second

// Command is a program that can be started many times.
type Command struct {
	Args []string
	// Kubeconfig is the file through which it reaches the cluster.
	Kubeconfig string
	// Input, if set, returns the standard input for one start, or nil for none. Start closes it.
	Input func() *os.File
	// Output takes both standard output and standard error.
	Output io.Writer
	// ForceStop, once closed, ends the grace period.
	ForceStop <-chan struct{}
	// TempDir is the run's folder. It is removed if this program is killed while the command runs.
	TempDir string
}

// Process is one start of a Command.
type Process struct {
	command *Command
	cmd     *exec.Cmd
	// marker is a setting in the environment of the process, and so of all its descendants.
	marker string
	exited chan struct{}
	err    error

	output       *os.File
	outputCopied chan struct{}
	stopWatchdog func()
}

// Start returns once the command is running.
func (c *Command) Start() (*Process, error) {
	args := c.arguments()
	p := &Process{
		command:      c,
		cmd:          exec.Command(args[0], args[1:]...),
		marker:       "CHURN_EXPORTER_RUN=" + rand.Text(),
		exited:       make(chan struct{}),
		outputCopied: make(chan struct{}),
	}
	// If exec made the pipe, Wait would also wait for every descendant.
	output, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writeEnd.Close()
	p.output = output
	p.cmd.Env = append(c.environment(), p.marker)
	p.cmd.Stdout = writeEnd
	p.cmd.Stderr = writeEnd
	if c.Input != nil {
		if input := c.Input(); input != nil {
			p.cmd.Stdin = input
			defer input.Close()
		}
	}
	if err := startGroup(p.cmd); err != nil {
		output.Close()
		return nil, fmt.Errorf("cannot start %s: %w", c.Args[0], withoutName(err))
	}
	p.stopWatchdog = p.startWatchdog()
	go func() {
		defer close(p.outputCopied)
		_, _ = io.Copy(c.Output, output)
		// If Output has failed, the command must still not block on its writes.
		_, _ = io.Copy(io.Discard, output)
	}()
	go func() {
		defer close(p.exited)
		p.err = p.cmd.Wait()
	}()
	return p, nil
}

// withoutName unwraps an error that would repeat the program's name.
func withoutName(err error) error {
	if notFound, ok := errors.AsType[*exec.Error](err); ok {
		return notFound.Err
	}
	if notExecutable, ok := errors.AsType[*os.PathError](err); ok {
		return notExecutable.Err
	}
	return err
}

// Succeeds runs the command to its end or that of ctx, and reports whether it exited with 0.
func (c *Command) Succeeds(ctx context.Context) bool {
	process, err := c.Start()
	if err != nil {
		fmt.Fprintln(c.Output, err)
		return false
	}
	defer process.Stop()
	select {
	case <-process.Exited():
		return process.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// Exited is closed when the command itself has ended. Its descendants may live on until Stop.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Err is the command's exit status, once it has exited.
func (p *Process) Err() error { return p.err }

// HasSurvivors reports whether any descendant is still running, once the command has exited.
func (p *Process) HasSurvivors() bool { return p.isAlive() }

// Stop asks the command and its descendants to end, and kills those that do not. It must be called exactly once.
func (p *Process) Stop() {
	p.terminate()
	p.awaitGracePeriod()
	// Kill repeatedly, as a process may fork meanwhile. Give up in the end, as it may belong to another user.
	const maxKills = 100
	for kills := 0; kills < maxKills && p.isAlive(); kills++ {
		p.kill()
		time.Sleep(20 * time.Millisecond)
	}
	p.stopWatchdog()
	// A descendant that was not found may keep the pipe open.
	_ = p.output.SetReadDeadline(time.Now().Add(time.Second))
	<-p.outputCopied
	p.output.Close()
}

func (p *Process) awaitGracePeriod() {
	deadline := time.After(gracePeriod)
	for p.isAlive() {
		select {
		case <-deadline:
			return
		case <-p.command.ForceStop:
			return
		case <-time.After(50 * time.Millisecond):
		}
	}
}
