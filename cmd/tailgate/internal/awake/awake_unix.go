//go:build unix

package awake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/tailgate-dev/tailgate/internal/config"
	"github.com/tailgate-dev/tailgate/internal/text"
)

const exitGrace = time.Second

// hold has the system's own program run cat, which ends with its input: so the
// hold cannot outlive this process, however that dies.
func hold(ctx context.Context, when config.KeepAwake) error {
	command := []string{"systemd-inhibit", "--what=idle:sleep", "--who=Tailgate", "--why=keep_awake is " + string(when)}
	if runtime.GOOS == "darwin" {
		command = []string{"caffeinate", map[config.KeepAwake]string{config.AwakeInTurn: "-i", config.AwakePluggedIn: "-s"}[when]}
	}
	cmd := exec.CommandContext(ctx, command[0], append(command[1:], "cat")...)
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	cmd.Cancel, cmd.WaitDelay = input.Close, exitGrace
	said, err := cmd.CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("%w without %s", errors.ErrUnsupported, command[0])
	}
	return fmt.Errorf("%s ended: %s", command[0], text.Line(string(said), 200))
}

// onMains is always true on macOS, where caffeinate -s sees to that itself.
func onMains() bool { return !discharging("/sys/class/power_supply") }

// discharging reports whether the computer runs on its battery. Asking the
// batteries, not the chargers, gives the right answer for one that has none.
func discharging(supplies string) bool {
	entries, _ := os.ReadDir(supplies)
	for _, entry := range entries {
		read := func(name string) string {
			value, _ := os.ReadFile(filepath.Join(supplies, entry.Name(), name))
			return strings.TrimSpace(string(value))
		}
		if read("status") == "Discharging" && read("scope") != "Device" { // as a mouse's is
			return true
		}
	}
	return false
}
