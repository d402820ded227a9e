package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

// TestTranscripts runs the files in testdata, each a session at the terminal.
func TestTranscripts(t *testing.T) {
	bin := filepath.Dir(rig.Binary(t))
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("TAILGATE_HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("PATH", filepath.Join(env.WorkDir, "bin")+":"+bin)
			env.Setenv("TS_PANIC_IF_HIT_MAIN_CONTROL", "true")
			env.Setenv("GORACE", "halt_on_error=1 atexit_sleep_ms=0")
			return os.MkdirAll(filepath.Join(env.WorkDir, "shop"), 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// await waits until a Tailgate in the background answers.
			"await": func(ts *testscript.TestScript, _ bool, _ []string) {
				for deadline := time.Now().Add(time.Minute); ts.Exec("tailgate", "status") != nil; {
					if time.Now().After(deadline) {
						ts.Fatalf("tailgate never answered")
					}
				}
			},
		},
	})
}
