//go:build unix && !linux

package process

import (
	"os/exec"
	"strconv"
	"syscall"
)

// startChild starts cmd so that it dies with this process. Only Linux has a parent-death
// signal, so here a shell kills the child when a pipe from this process closes.
func startChild(cmd *exec.Cmd) (release func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	guard := exec.Command("sh", "-c", `read -r _; kill -KILL "$0"`, strconv.Itoa(cmd.Process.Pid))
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err = guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, err
	}
	return func() {
		_ = guard.Process.Kill()
		_ = guard.Wait()
	}, nil
}
