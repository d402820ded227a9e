package proc

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

// isolated gives a child a session of its own, so that Ctrl-C reaches only us
// and it cannot take over our terminal, and has it told if we are killed.
func isolated() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}

// marked returns the processes that have variable in their environment.
func marked(variable string) []int {
	entries, _ := os.ReadDir("/proc")
	var pids []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		environ, _ := os.ReadFile("/proc/" + entry.Name() + "/environ") // fails for other users' processes
		if bytes.Contains(append([]byte{0}, environ...), []byte("\x00"+variable+"\x00")) {
			pids = append(pids, pid)
		}
	}
	return pids
}
