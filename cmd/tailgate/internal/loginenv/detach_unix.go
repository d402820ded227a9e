//go:build unix

package loginenv

import (
	"os/exec"
	"syscall"
)

// detach keeps an interactive shell from taking our terminal, and has a timeout end what it waits for too.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
