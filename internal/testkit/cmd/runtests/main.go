// Runtests runs the Go tests, and optionally the web app's, and ends with one
// account of them all: what failed, what was skipped and why, and the totals.
// Under CI=true a skip fails the run.
//
// Usage:
//
//	runtests [-web DIR] -- [go test arguments]
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

func main() {
	web := flag.String("web", "", "also run \"npm test\" in `dir`")
	flag.Parse()

	ctx := context.Background()
	t := &tally{out: os.Stdout}
	// The command's own failure matters only if no test accounts for it.
	if err := runGo(ctx, t, flag.Args()); err != nil && len(t.failed) == 0 {
		t.fail(fmt.Sprintf("go test: %v", err))
	}
	if *web != "" {
		runWeb(ctx, t, *web)
	}
	if !t.close(os.Getenv("CI") == "true") {
		os.Exit(1)
	}
}

func runGo(ctx context.Context, t *tally, args []string) error {
	cmd := exec.CommandContext(ctx, "go", append([]string{"test", "-json"}, args...)...)
	cmd.Stderr = os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	return errors.Join(t.readGo(events), events.Close(), cmd.Wait())
}

func runWeb(ctx context.Context, t *tally, dir string) {
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		t.skip(dir, "its packages are not installed: install Node.js, then run `make tools`")
		return
	}
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, "npm", "test", "--silent")
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &output, &output
	err := cmd.Run()
	t.readNode(dir, output.String(), err)
}
