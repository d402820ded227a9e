//go:build unix

package service

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/home"
)

var awkward = []string{"plain", "two words 100%h", `"it's" $HOME \n <é> &`, "line\nExecStartPre=x"}

func TestUnitQuoting(t *testing.T) {
	got := systemd{}.define("tailgate", "", []string{"/a b/50%/tailgate", `--x="$y"\`}, []variable{{"H", "$z%\n"}})
	for _, want := range []string{`ExecStart="/a b/50%%/tailgate" "--x=\"$$y\"\\"`, `Environment="H=$z%%\n"`} {
		if !strings.Contains(got, "\n"+want+"\n") {
			t.Errorf("the unit lacks %s:\n%s", want, got)
		}
	}
}

// systemd-analyze only reads the file, and checks that its program exists.
func TestSystemdAcceptsTheUnit(t *testing.T) {
	analyze, err := exec.LookPath("systemd-analyze")
	if err != nil {
		t.Log("there is no systemd-analyze to ask")
		return
	}
	for _, name := range awkward {
		scratch := t.TempDir()
		program, file := filepath.Join(scratch, name), filepath.Join(scratch, "tailgate.service")
		write(t, program, "#!/bin/sh\n")
		write(t, file, systemd{}.define("tailgate", "", []string{program, "up", "--log-file=" + program}, []variable{{homeVariable, program}}))
		if err := os.Chmod(file, 0o644); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command(analyze, "--user", "--man=no", "--generators=no", "verify", file)
		cmd.Env = []string{"HOME=" + scratch, "XDG_RUNTIME_DIR=" + scratch}
		if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "tailgate.service") {
			t.Errorf("with %q: %v\n%s", name, err, out)
		}
	}
}

func TestPlistKeepsEveryWord(t *testing.T) {
	var parsed struct {
		Arguments []string `xml:"dict>array>string"`
		Env       []string `xml:"dict>dict>string"`
	}
	definition := launchd{}.define("tailgate", "/h&me", append(slices.Clone(awkward), "--log-file=/old"), []variable{{homeVariable, "/h&me"}})
	if err := xml.Unmarshal([]byte(definition), &parsed); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(parsed.Arguments, append(awkward, "--log-file=/h&me/tailgate.log")) || !slices.Equal(parsed.Env, []string{"/h&me"}) {
		t.Errorf("got %q", parsed)
	}
}

func TestEachHomeHasItsOwnService(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	for _, m := range []manager{systemd{}, launchd{}} {
		var services []Service
		for _, dir := range []home.Dir{"/work", "/work2", "/wor"} {
			s, err := find(m, dir)
			if err != nil || s.Installed {
				t.Fatalf("%s has %+v, %v", dir, s, err)
			}
			write(t, s.File, m.define(s.Name, dir, []string{"/tailgate"}, []variable{{homeVariable, string(dir)}}))
			services = append(services, s)
		}
		if err := os.Remove(services[0].File); err != nil || services[0].Name != "tailgate" {
			t.Fatalf("the first is %s: %v", services[0].Name, err)
		}
		if s, _ := find(m, "/work2"); !s.Installed || s.Name != services[1].Name {
			t.Errorf("once the plain name is free, the second home has %+v", s)
		}
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}
