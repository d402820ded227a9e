//go:build !linux

package proc

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
	"strings"
)

// startTime returns when a process started. Where there is no ps, it cannot be told.
func startTime(pid int) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), exitGrace)
	defer cancel()
	ps := exec.CommandContext(ctx, "ps", "-o", "state=,lstart=", "-p", strconv.Itoa(pid))
	ps.Env = []string{"LC_ALL=C", "TZ=UTC"}
	listing, err := ps.Output()
	state, started, _ := strings.Cut(strings.TrimSpace(string(listing)), " ")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 && len(exit.Stderr) == 0 || strings.HasPrefix(state, "Z") {
		return "", errGone
	}
	return strings.TrimSpace(started), err
}
