package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/testkit"
)

// TestGo reads what the real go command says about a scratch module.
func TestGo(t *testing.T) {
	dir := t.TempDir()
	for name, source := range map[string]string{
		"go.mod": "module scratch\n",
		"mixed/a_test.go": `package mixed
			import "testing"
			func TestPass(t *testing.T) { t.Log("chatter") }
			func TestFail(t *testing.T) { t.Error("the evidence") }
			func TestSkip(t *testing.T) { t.Log("looking"); t.Skip("no browser") }
			func TestSlow(t *testing.T) { t.Skip("` + testkit.LeftOut + `") }`,
		"broken/a_test.go": "package broken\nvar _ = undeclared",
		"exits/a_test.go": `package exits
			import ("os"; "testing")
			func TestExit(t *testing.T) { println("last words"); os.Exit(3) }`,
		"untested/a.go": "package untested",
	} {
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(source), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
	t.Setenv("CGO_ENABLED", "0")

	var out strings.Builder
	tally := &tally{out: &out}
	if err := runGo(t.Context(), tally, []string{"-vet=off", "./..."}); err == nil || tally.close(false) {
		t.Error("the run counts as a success")
	}
	for _, want := range []string{
		"the evidence", "undefined: undeclared", "last words",
		"scratch/mixed TestSkip: no browser\n", "\n1 passed, 3 failed, 1 skipped\n",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the account lacks %q:\n%s", want, &out)
		}
	}
	if strings.Contains(out.String(), "chatter") {
		t.Errorf("the account has a passing test's output:\n%s", &out)
	}
}

func TestVerdict(t *testing.T) {
	for _, tt := range []struct {
		name, output string
		err          error
		strict, want bool
	}{
		{name: "all pass", output: "ℹ pass 3\nℹ skipped 0\n", strict: true, want: true},
		{name: "a skip", output: "ℹ pass 3\nℹ skipped 1\n", want: true},
		{name: "a skip in CI", output: "ℹ pass 3\nℹ skipped 1\n", strict: true},
		{name: "a failure", output: "ℹ pass 3\nℹ fail 1\n", err: errors.New("exit status 1")},
		{name: "nothing ran"},
	} {
		var out strings.Builder
		tally := &tally{out: &out}
		tally.readNode("web", tt.output, tt.err)
		if got := tally.close(tt.strict); got != tt.want {
			t.Errorf("%s: success = %v, want %v:\n%s", tt.name, got, tt.want, &out)
		}
	}
}
