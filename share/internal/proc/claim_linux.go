package proc

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// startTime returns when a process started, in a form that no other with its pid has, even after a reboot.
func startTime(pid int) (string, error) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", err
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if errors.Is(err, fs.ErrNotExist) {
		return "", errGone
	}
	// The fields after the name, which may hold anything. See proc_pid_stat(5).
	const state, started = 0, 19
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	switch {
	case len(fields) <= started:
		return "", errors.Join(fmt.Errorf("process %d has no start time", pid), err)
	case fields[state] == "Z":
		return "", errGone
	}
	return fields[started] + "@" + strings.TrimSpace(string(boot)), nil
}
