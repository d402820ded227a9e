package hooks

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/agents"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
	"github.com/tailgate-dev/tailgate/internal/testkit/tmux"
)

func TestCodexInASharedTerminal(t *testing.T) {
	t.Parallel()
	codex := agents.Codex(t)
	m := rig.New(t, codex.Env...)
	settings := filepath.Join(codex.Home, ".codex", "config.toml")
	before, err := os.ReadFile(settings)
	must(t, err)
	writeFile(t, settings, string(before)+fmt.Sprintf("[projects.%q]\ntrust_level = 'trusted'\n", m.Project))
	m.Run("hook", "codex", "--install")
	m.Up()
	phone := pair(m)

	program := filepath.Join(testkit.Root(t), ".tools/node_modules/.bin/codex")
	// The flag spares the review of these hooks under /hooks.
	desk := tmux.Start(t, m.Command(t.Context(), "term", "--", program, "--dangerously-bypass-hook-trust", "-s", "read-only", "-a", "on-request", "run: touch from-phone"))
	pressUntilGone(t, desk, "2", "Use existing model")
	s, snapshot := open(phone, m, "run: touch from-phone")
	if len(snapshot.Prompts) == 0 {
		snapshot.Prompts = append(snapshot.Prompts, s.Asked())
	}
	if snapshot.Info.Terminal == "" {
		t.Error("the session does not lead to its terminal")
	}
	s.Must("approval.respond", s.Answer(snapshot.Prompts[0], "once"), nil)
	if end := s.Ended(); end.Text != agents.Done || !m.Has("from-phone") {
		t.Fatalf("approved from the phone, the turn ended as %+v", end)
	}

	desk.Press("C-u") // a key that was meant for the first dialog may have got past it
	desk.Press("-l", "run: touch from-desk")
	desk.Await("from-desk")
	desk.Press("Enter")
	s.Asked()
	desk.Press("End")
	if how := settled(s); how.Outcome != "expired" {
		t.Errorf("after a key at the desk, it was settled as %+v", how)
	}
	pressUntilGone(t, desk, "Enter", "Yes, proceed")
	s.Ended()
	wantTranscript(t, s,
		"user: run: touch from-phone", "tool: touch from-phone = completed by phone", "assistant: "+agents.Done,
		"user: run: touch from-desk", "tool: touch from-desk = completed", "assistant: "+agents.Done)
	desk.Press("C-d")
	awaitExited(s)
}
