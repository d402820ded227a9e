package testkit

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// DenoDir returns a folder to put on PATH for Deno: that of the one which
// TAILGATE_TEST_DENO names or `make tools` installs, or else of the user's own.
// It skips the test if there is none.
func DenoDir(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv("TAILGATE_TEST_DENO"), filepath.Join(Root(t), ".tools", "bin", "deno")))
	if err != nil {
		path, err = exec.LookPath("deno")
	}
	Need(t, err == nil, "Deno is not installed; run `make tools`")
	return filepath.Dir(path)
}
