//go:build !unix

package run

import (
	"errors"
	"os/exec"
)

func startGroup(*exec.Cmd) error { return errors.New("run needs process groups, as on Linux or macOS") }

func (*Process) terminate()                   {}
func (*Process) kill()                        {}
func (*Process) isAlive() bool                { return false }
func (*Process) startWatchdog() (stop func()) { return func() {} }
