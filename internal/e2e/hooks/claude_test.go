package hooks

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/agents"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
	"github.com/tailgate-dev/tailgate/internal/testkit/tmux"
	"github.com/tailgate-dev/tailgate/internal/wire"
)

func TestClaudeCode(t *testing.T) {
	t.Parallel()
	claude := agents.Claude(t)
	programs, _ := filepath.Glob(filepath.Join(testkit.Root(t), ".tools/node_modules/@anthropic-ai/claude-agent-sdk-*/claude"))
	testkit.Need(t, len(programs) > 0, "Claude Code is not in .tools: run `make tools`")
	m := rig.New(t, claude.Env...)
	writeFile(t, filepath.Join(claude.Home, ".claude.json"), fmt.Sprintf(
		`{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["dummy"]}, "projects": {%q: {"hasTrustDialogAccepted": true}}}`, m.Project))
	m.Run("hook", "claude", "--install")
	m.Up()
	phone := pair(m)

	cmd := exec.Command(programs[0], "--permission-mode", "default")
	cmd.Dir, cmd.Env = m.Project, m.Env
	desk := tmux.Start(t, cmd)
	s, _ := open(phone, m, "shop")
	submit := func(prompt string) {
		desk.Press("-l", prompt)
		desk.Await(prompt)
		desk.Press("Enter")
	}
	const dialog = "Do you want to proceed?"
	desk.Await("shortcuts")

	submit("run: touch from-phone")
	approval := s.Asked()
	desk.Await(dialog)
	s.Must("approval.respond", s.Answer(approval, "once"), nil)
	if end := s.Ended(); end.Text != agents.Done || !m.Has("from-phone") {
		t.Fatalf("approved from the phone, the turn ended as %+v", end)
	}
	testkit.Eventually(t, "the desk's dialog to close", func() bool { return !strings.Contains(desk.Screen(), dialog) })

	submit("run: touch from-desk")
	s.Asked()
	pressUntilGone(t, desk, "Enter", dialog)
	if how := settled(s); how.By != "the desk" || how.Choice != "once" || !m.Has("from-desk") {
		t.Errorf("approved at the desk, it was settled as %+v", how)
	}
	s.Ended()
	wantTranscript(t, s,
		"user: run: touch from-phone", "tool: touch from-phone = completed by phone", "assistant: "+agents.Done,
		"user: run: touch from-desk", "tool: touch from-desk = completed by the desk", "assistant: "+agents.Done)

	submit("/exit")
	awaitExited(s)
	s.Must("session.continue", rig.Params{"session_id": s.ID}, nil)
	// The same settings are in force now, so its hooks run again.
	if end := s.Turn("run: touch continued", "once"); end.Outcome != wire.Completed || !m.Has("continued") {
		t.Errorf("continued, the turn ended as %+v", end)
	}
	if !slices.ContainsFunc(claude.Model.History(), func(said agents.Message) bool { return strings.Contains(said.Text, "from-desk") }) {
		t.Error("the conversation was not loaded")
	}
	if sessions := phone.Directory().Sessions; len(sessions) != 1 {
		t.Errorf("the sessions are %+v", sessions)
	}
}
