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

// signal reaches each process once, as a second SIGTERM ends controller-runtime without its clean-up.
func (p *Process) signal(signal syscall.Signal) {
	_, strays, _ := p.members()
	for _, pid := range append(strays, -p.cmd.Process.Pid) {
		_ = syscall.Kill(pid, signal) // It may have ended meanwhile.
	}
}

func (p *Process) isAlive() bool {
	inGroup, strays, err := p.members()
	if err != nil {
		return syscall.Kill(-p.cmd.Process.Pid, 0) == nil
	}
	return inGroup || len(strays) > 0
}

// members needs /proc. Strays are descendants that have left the group, as timeout and setsid do. Zombies
// do not count: in a container, nothing may ever reap them.
func (p *Process) members() (inGroup bool, strays []int, err error) {
	all, err := procfs.AllProcs()
	for _, proc := range all {
		if stat, err := proc.Stat(); err != nil || stat.State == "Z" && stat.NumThreads <= 1 {
			continue
		} else if stat.PGRP == p.cmd.Process.Pid {
			inGroup = true
		} else if env, _ := proc.Environ(); slices.Contains(env, p.mark) {
			strays = append(strays, proc.PID)
		}
	}
	return inGroup, strays, err
}

// guard leaves a shell waiting on a pipe from this program, to clean up if the program is killed. Where there is no shell, nobody does.
func (p *Process) guard() (dismiss func()) {
	const script = `read -r dismissed || {
		kill -s KILL -- "-$0" $(grep -lsxzF -- "$2" /proc/[0-9]*/environ | cut -d/ -f3)
		rm -rf -- "$1"
	}`
	shell := exec.Command("/bin/sh", "-c", script, strconv.Itoa(p.cmd.Process.Pid), p.command.TempDir, p.mark)
	pipe, err := shell.StdinPipe()
	if err != nil || startGroup(shell) != nil {
		return func() {}
	}
	return func() {
		_, _ = pipe.Write([]byte("\n"))
		_ = shell.Wait()
	}
}
