package process

import (
	"os/exec"
	"syscall"
)

// startChild starts cmd so that it dies with this process. The child has its own process
// group, so Ctrl-C does not reach it and the parent can stop its children in order.
func startChild(cmd *exec.Cmd) (release func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	return func() {}, cmd.Start()
}
