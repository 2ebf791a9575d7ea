//go:build unix

package run

import (
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"github.com/prometheus/procfs"
)

// startGroup gives the command a process group, since `go run`, make and shells pass no signal on.
func startGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd.Start()
}

func (p *Process) terminate() { p.signal(syscall.SIGTERM) }

func (p *Process) kill() { p.signal(syscall.SIGKILL) }

// signal sends a signal to each process exactly once, because a second SIGTERM makes controller-runtime skip its clean-up.
func (p *Process) signal(signal syscall.Signal) {
	_, outsideGroup, _ := p.descendants()
	for _, pid := range append(outsideGroup, -p.cmd.Process.Pid) {
		_ = syscall.Kill(pid, signal) // It may have ended meanwhile.
	}
}

func (p *Process) isAlive() bool {
	isGroupAlive, outsideGroup, err := p.descendants()
	if err != nil {
		return syscall.Kill(-p.cmd.Process.Pid, 0) == nil
	}
	return isGroupAlive || len(outsideGroup) > 0
}

// descendants reports whether the process group has a member, and lists the descendants
// that have left it, as timeout and setsid do. It fails without /proc.
func (p *Process) descendants() (isGroupAlive bool, outsideGroup []int, err error) {
	all, err := procfs.AllProcs()
	for _, proc := range all {
		stat, statErr := proc.Stat()
		// Zombies do not count: in a container, nothing may ever reap them.
		isZombie := stat.State == "Z" && stat.NumThreads <= 1
		if statErr != nil || isZombie {
			continue
		}
		if stat.PGRP == p.cmd.Process.Pid {
			isGroupAlive = true
			continue
		}
		env, _ := proc.Environ() // Another user's process has none that can be read.
		if slices.Contains(env, p.marker) {
			outsideGroup = append(outsideGroup, proc.PID)
		}
	}
	return isGroupAlive, outsideGroup, err
}

// startWatchdog starts a shell that waits on a pipe from this program. If the program is killed,
// the pipe closes, and the shell kills the command and removes its folder. Without a shell, nothing does.
func (p *Process) startWatchdog() (stop func()) {
	const script = `read -r stopped || {
		kill -s KILL -- "-$0" $(grep -lsxzF -- "$2" /proc/[0-9]*/environ | cut -d/ -f3)
		rm -rf -- "$1"
	}`
	shell := exec.Command("/bin/sh", "-c", script, strconv.Itoa(p.cmd.Process.Pid), p.command.TempDir, p.marker)
	pipe, err := shell.StdinPipe()
	if err != nil || startGroup(shell) != nil {
		return func() {}
	}
	return func() {
		_, _ = pipe.Write([]byte("\n"))
		_ = shell.Wait()
	}
}
