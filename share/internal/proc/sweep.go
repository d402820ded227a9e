package proc

import (
	"os"
	"syscall"
	"time"
)

// Sweep ends every process that inherited variable, given as NAME=value.
// Agents run commands in process groups of their own, or detach them, so the
// environment is the only thread that leads to them all.
func Sweep(variable string) {
	for _, signal := range []os.Signal{syscall.SIGTERM, os.Kill} {
		signalled := map[int]bool{}
		for deadline := time.Now().Add(exitGrace); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			pids := marked(variable)
			if len(pids) == 0 {
				return
			}
			for _, pid := range pids {
				if p, err := os.FindProcess(pid); err == nil && !signalled[pid] {
					signalled[pid] = true
					_ = p.Signal(signal) // it may have just exited
					_ = p.Release()
				}
			}
		}
	}
}
