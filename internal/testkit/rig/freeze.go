//go:build unix

package rig

import (
	"errors"
	"syscall"
)

// Freeze stops the running process until SIGCONT. It waits for that to take hold, which on a busy machine is not at once.
func (m *Machine) Freeze() {
	m.t.Helper()
	m.Signal(syscall.SIGSTOP)
	var status syscall.WaitStatus
	_, err := syscall.Wait4(m.PID(), &status, syscall.WUNTRACED, nil)
	for errors.Is(err, syscall.EINTR) {
		_, err = syscall.Wait4(m.PID(), &status, syscall.WUNTRACED, nil)
	}
	if err != nil || status.Exited() || status.Signaled() {
		m.t.Fatalf("the process did not freeze: status %#x, %v", status, err)
	}
}
