package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/tailgate-dev/tailgate/internal/testkit"
)

var built struct {
	once sync.Once
	dir  string
	err  error
}

// Binary returns the path of the tailgate binary.
func Binary(t testing.TB) string { return filepath.Join(binDir(t), "tailgate") }

// ScriptedAgent returns the path of the agent in internal/testkit/cmd/scriptedagent.
func ScriptedAgent(t testing.TB) string { return filepath.Join(binDir(t), "scriptedagent") }

// binDir builds into the checkout's ignored folder, which lets the Go tool
// skip the link when nothing has changed.
func binDir(t testing.TB) string {
	t.Helper()
	root := testkit.Root(t)
	built.once.Do(func() { built.dir, built.err = build(root) })
	if built.err != nil {
		t.Fatal(built.err)
	}
	return built.dir
}

func build(root string) (string, error) {
	dir, args := filepath.Join(root, ".tools", "rig"), []string{"build"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		dir, args = dir+"-race", append(args, "-race")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock") // packages are tested side by side
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.CommandContext(context.Background(), "go", append(args, "-o", dir, "./cmd/tailgate", "./internal/testkit/cmd/scriptedagent")...)
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building tailgate: %w\n%s", err, out)
	}
	return dir, nil
}
