package testkit

import (
	"os"
	"path/filepath"
	"testing"
)

// Root returns the top folder of the checkout that the test is running in.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			t.Fatal("the test is running outside the checkout")
		}
		dir = filepath.Dir(dir)
	}
}
