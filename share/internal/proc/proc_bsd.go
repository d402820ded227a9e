//go:build unix && !linux

package proc

import (
	"context"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// isolated gives a child a session of its own, so that Ctrl-C reaches only us
// and it cannot take over our terminal.
func isolated() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// marked returns the processes that have variable in their environment.
func marked(variable string) []int {
	ctx, cancel := context.WithTimeout(context.Background(), exitGrace)
	defer cancel()
	listing, _ := exec.CommandContext(ctx, "ps", "xeww", "-o", "pid=,command=").Output()
	var pids []int
	for line := range strings.Lines(string(listing)) {
		if fields := strings.Fields(line); slices.Contains(fields, variable) {
			if pid, err := strconv.Atoi(fields[0]); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}
