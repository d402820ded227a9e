package upkeep

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

// manager stands in for systemd, since a test must not touch the real one.
// Its commands only record their arguments, and the test starts the unit.
type manager struct {
	t                 *testing.T
	user, calls, unit string
}

func newManager(t *testing.T, m *rig.Machine) manager {
	user := filepath.Dir(m.Project)
	mgr := manager{t, user, filepath.Join(user, "calls"), filepath.Join(user, ".config/systemd/user/tailgate.service")}
	bin := t.TempDir()
	for _, name := range []string{"systemctl", "loginctl"} {
		check(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\necho "+name+` "$@" >>'`+mgr.calls+"'\n"), 0o700))
	}
	m.Env = append(m.Env, "PATH="+bin+":/usr/bin:/bin", "SHELL=/bin/sh")
	return mgr
}

// startUnit runs the unit once it has been asked to, with only the environment that systemd would give.
func (mgr manager) startUnit() pending {
	testkit.Eventually(mgr.t, "the unit to be started", func() bool { return strings.Contains(contents(mgr.calls), "systemctl --user restart tailgate.service") })
	words := func(key string) (all []string) {
		for line := range strings.Lines(contents(mgr.unit)) {
			if !strings.HasPrefix(line, key+"=") {
				continue
			}
			for _, quoted := range regexp.MustCompile(`"(\\.|[^"\\])*"`).FindAllString(line, -1) {
				word, err := strconv.Unquote(strings.ReplaceAll(quoted, "%%", "%"))
				check(mgr.t, err)
				all = append(all, word)
			}
		}
		return all
	}
	command := words("ExecStart")
	cmd := exec.CommandContext(mgr.t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env = mgr.user, append(words("Environment"), "HOME="+mgr.user, "DBUS_SYSTEM_BUS_ADDRESS=unix:path="+filepath.Join(mgr.user, "no-bus"))
	return begin(mgr.t, cmd)
}

func TestServiceTakesOver(t *testing.T) {
	t.Parallel()
	m := rig.New(t, "API_KEY=hunter2")
	m.Home = filepath.Join(filepath.Dir(m.Home), `a "b" 5%h $x`)
	m.Env = append(m.Env, "TAILGATE_HOME="+m.Home)
	mgr := newManager(t, m)
	m.AddScriptedAgent("demo")
	// This agent is found only by the PATH of a login shell, which is talkative too.
	tools := t.TempDir()
	check(t, os.Symlink(rig.ScriptedAgent(t), filepath.Join(tools, "tucked-away")))
	check(t, os.WriteFile(filepath.Join(mgr.user, ".profile"), []byte("echo Welcome=back\nexport PATH='"+tools+"':$PATH\n"), 0o600))
	config := filepath.Join(m.Home, "config.toml")
	check(t, os.WriteFile(config, []byte(contents(config)+"\n[agents.tucked]\ncommand = [\"tucked-away\"]\n"), 0o600))
	m.Up("--public-url", "https://tailgate.test", "--log-format", "JSON")
	before := statusOf(m)

	_, endTurn := busy(m, "Mend the roof")
	calledOff := begin(t, m.Command(t.Context(), "service", "install"))
	calledOff.await("Mend the roof")
	check(t, calledOff.Process.Signal(os.Interrupt))
	if calledOff.Wait() == nil || contents(mgr.unit) != "" {
		t.Error("an install that was called off went on")
	}
	check(t, os.Remove(mgr.calls))
	install := begin(t, m.Command(t.Context(), "service", "install"))
	install.await("Mend the roof")
	endTurn()
	if code := m.Wait(); code != 0 {
		t.Errorf("the process in the terminal exited with %d", code)
	}
	unit := mgr.startUnit()
	check(t, install.Wait())
	after := statusOf(m)
	if after.Service == nil || after.URL != before.URL || after.PublicURL != before.PublicURL || after.HostID != before.HostID || !slices.Equal(after.Projects, before.Projects) {
		t.Errorf("it was %+v, and is %+v", before, after)
	}
	if strings.Contains(contents(mgr.unit), "hunter2") || !strings.Contains(contents(mgr.calls), "enable-linger") {
		t.Errorf("the unit is:\n%s\nand the calls were:\n%s", contents(mgr.unit), contents(mgr.calls))
	}

	m.Run("restart")
	if report, _ := m.Try("doctor"); !strings.Contains(report, "tucked starts") || !strings.Contains(report, "inside it") {
		t.Errorf("the doctor says:\n%s", report)
	}
	m.Run("service", "remove")
	check(t, unit.Wait())
	for line := range strings.Lines(contents(unit.output)) {
		if !json.Valid([]byte(line)) || strings.Contains(line, "#pair") {
			t.Errorf("the service printed %q", line)
		}
	}
	if _, err := os.Stat(mgr.unit); !errors.Is(err, os.ErrNotExist) || !strings.Contains(contents(mgr.calls), "disable --now tailgate.service") {
		t.Errorf("the unit is left (%v) after:\n%s", err, contents(mgr.calls))
	}
	if out := m.Run("service", "remove"); !strings.Contains(out, "No service") {
		t.Errorf("a second remove printed %q", out)
	}
}

func TestServiceOfARelayThatHasStopped(t *testing.T) {
	t.Parallel()
	m := rig.New(t, "PATH="+t.TempDir())
	m.Fails("no systemd runs for this user", "service", "install")
	mgr := newManager(t, m)
	m.Serve("relay", "--public-url", "https://old.test")
	m.Stop()
	m.Fails("cannot be the public URL", "service", "install", "--public-url", "nonsense")

	install := begin(t, m.Command(t.Context(), "service", "install", "--public-url", "https://new.test"))
	mgr.startUnit()
	check(t, install.Wait())
	if now := statusOf(m); now.HostID != "" || now.URL != m.URL || now.PublicURL != "https://new.test" {
		t.Errorf("the service is %+v, want a relay alone at %s", now, m.URL)
	}
}
