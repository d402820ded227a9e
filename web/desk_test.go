package web_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/api"
)

func TestEveryScreenOfAnAgentAtTheDesk(t *testing.T) {
	t.Parallel()
	p := newTourist(t)
	terminal := p.desk.Term("sh", "-c", "echo Its own interface; read line")
	hook := func(event, more string) *exec.Cmd {
		cmd := p.desk.Command(t.Context(), "hook", "claude")
		cmd.Env = append(slices.Clip(cmd.Env), api.TerminalVariable+"="+terminal)
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q,"session_id":"desk","cwd":%q%s}`, event, p.desk.Project, more))
		return cmd
	}
	tell := func(event, more string) {
		if out, err := hook(event, more).CombinedOutput(); err != nil || len(out) > 0 {
			t.Fatalf("%s: %v: %s", event, err, out)
		}
	}
	const call = `,"tool_name":"Bash","tool_input":{"command":"npm test","description":"Run the tests"}`
	tell("UserPromptSubmit", `,"prompt":"Why is the cart empty?"`)
	var answer strings.Builder
	asking := hook("PermissionRequest", call)
	asking.Stdout = &answer
	if err := asking.Start(); err != nil {
		t.Fatal(err)
	}
	p.Open(p.desk.Code().URL)
	p.WaitText("Why is the cart empty?")
	cards := p.desk.Desk().Directory().Sessions
	session := "#/sessions/" + cards[slices.IndexFunc(cards, func(c api.Session) bool { return c.ID != terminal })].ID
	p.visit(session)
	p.inspect("desk", "cannot take prompts from here")
	p.check(`!document.querySelector(".composer")`)
	p.Tap("Type in its terminal")
	p.WaitText("Its own interface")
	p.visit(session)
	p.Tap("Allow")
	if err := asking.Wait(); err != nil || !strings.Contains(answer.String(), `"allow"`) {
		t.Fatalf("the hook printed %q: %v", &answer, err)
	}
	tell("PostToolUse", call)
	tell("Stop", `,"last_assistant_message":"The coupon clears it."`)
	tell("SessionEnd", "")
	p.inspect("desk-exited", "has exited at the desk")
	p.Tap("Continue here")
	p.WaitText("Continued in Tailgate")
	p.send("say: Carrying on")
	p.WaitText("Carrying on")
	p.wantCleanConsole()
}
