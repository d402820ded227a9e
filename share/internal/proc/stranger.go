package proc

import (
	"path/filepath"
	"slices"
	"strings"
)

// maxWrappers bounds the climb from a process to its caller.
const maxWrappers = 8

// wrappers only run other programs.
var wrappers = []string{"sh", "bash", "dash", "zsh", "ksh", "ash", "fish", "env", "timeout"}

// Stranger is a process that we did not start, and only watch. The zero Stranger is never Gone.
type Stranger identity

// Caller returns the process pid, or if that is a shell, the nearest of its
// ancestors that is none. It is zero where that cannot be told.
func Caller(pid int) Stranger {
	for range maxWrappers {
		parent, program, ok := lineage(pid)
		if !ok {
			break
		}
		if !slices.Contains(wrappers, strings.TrimPrefix(filepath.Base(program), "-")) {
			return Stranger(identify(pid))
		}
		pid = parent
	}
	return Stranger{}
}

// Gone reports whether the process has provably ended.
func (s Stranger) Gone() bool { return s.PID != 0 && identity(s).dead() }
