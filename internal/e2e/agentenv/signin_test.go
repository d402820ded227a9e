package agentenv

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/agents"
	"github.com/tailgate-dev/tailgate/internal/testkit/pushservice"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
	"github.com/tailgate-dev/tailgate/internal/wire"
)

func resolution(s rig.Session, failed wire.Complete, resend bool) rig.Params {
	return rig.Params{"session_id": s.ID, "admission_id": failed.AdmissionID, "resend": resend}
}

func TestSignInPausesTheQueue(t *testing.T) {
	t.Parallel()
	// It has Claude's name, so that an account with no token gives it a folder for its login.
	m, service := rig.New(t), pushservice.New(t)
	program, login := filepath.Join(t.TempDir(), "claude-agent-acp"), filepath.Join(m.Home, "logins", "work", "login")
	script := `#!/bin/sh
[ "$1" = --cli ] && exec touch "$CLAUDE_CONFIG_DIR/login"
[ -f "$CLAUDE_CONFIG_DIR/login" ] || set -- login
exec ` + rig.ScriptedAgent(t) + ` "$@"`
	if err := os.WriteFile(program, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	m.Run("agent", "add", "demo", "--", program)
	m.Run("project", "add", ".", "--context", "Work")
	addAccount(t, m.Home, "work", "claude-code", "contexts = ['Work']")
	addAccount(t, m.Home, "keyed", "claude-code", "token = { env = 'KEY' }")
	service.Allow(m.Home)
	m.Up()
	phone, _ := m.Anonymous().Pair(m.Code().Code, "phone")
	var vapid api.PushKey
	phone.Must("GET /v1/push/key", nil, &vapid)
	pushes := service.Subscribe(vapid.Key)
	phone.Must("PUT /v1/push/subscription", map[string]any{"endpoint": pushes.Request.Endpoint, "keys": pushes.Request.Keys}, nil)

	s, long := createUnder(phone.Dial(m.HostID), "demo", "work"), strings.Repeat("x", 5000)
	failed := s.Turn(long)
	s.Submit("second")
	pushes.Want("Sign in to")
	awaitMessage(phone, "Sign in to demo", nil)
	if state := phone.Directory().Sessions[0].State; state != api.SignedOut {
		t.Errorf("the card is %s", state)
	}

	var resolved wire.SignInResolved
	s.Must("prompt.resolve_sign_in", resolution(s, failed, true), &resolved)
	if failed = s.Ended(); failed.Outcome != wire.Failed || failed.AdmissionID != resolved.Admission.AdmissionID {
		t.Fatalf("sent again too early, it ended with %+v", failed)
	}
	m.Stop()
	m.Up()
	s, snapshot := phone.Dial(m.HostID).Resume(s.ID)
	if snapshot.SignInFor != failed.AdmissionID || len(snapshot.Pending) != 1 || snapshot.Running {
		t.Fatalf("after a restart the queue is %+v", snapshot.QueueState)
	}

	s.Refused(wire.UnsupportedControl, "agent.sign_in", rig.Params{"agent": "demo", "account": "keyed"})
	s.Must("agent.sign_in", rig.Params{"agent": snapshot.Info.Agent, "account": snapshot.Info.Account}, nil)
	testkit.Eventually(t, "the login command to run", func() bool { _, err := os.Stat(login); return err == nil })
	for i, c := range []rig.Client{phone, phone, m.Script()} {
		if err := c.Post(m.HostID, "prompt.resolve_sign_in", resolution(s, failed, true), &resolved); err != nil || (resolved.Status == "resolved") != (i == 0) {
			t.Errorf("tap %d: got %+v, %v", i, resolved, err)
		}
	}
	if again, second := s.Ended(), s.Ended(); again.Text != "You said: "+long || second.Text != "You said: second" || len(m.Prompts()) != 2 {
		t.Errorf("the agent got %.20q", m.Prompts())
	}

	// The other ways on: giving the prompt up, submitting it afresh, and stopping.
	for name, goOn := range map[string]func(wire.Complete) (runs []string){
		"skip": func(end wire.Complete) []string {
			s.Must("prompt.resolve_sign_in", resolution(s, end, false), nil)
			return []string{"b"}
		},
		"submit": func(wire.Complete) []string { s.Submit("a"); return []string{"a", "b"} },
		"stop": func(wire.Complete) []string {
			s.Must("session.stop", rig.Params{"session_id": s.ID}, nil)
			s.Ended()
			s.Submit("c")
			return []string{"c"}
		},
	} {
		if err := os.Remove(login); err != nil {
			t.Fatal(err)
		}
		s = createUnder(phone.Dial(m.HostID), "demo", "work")
		end, before := s.Turn("a"), len(m.Prompts())
		s.Submit("b")
		write(t, login, "")
		want := goOn(end)
		for range want {
			s.Ended()
		}
		if got := m.Prompts()[before:]; !slices.Equal(got, want) {
			t.Errorf("%s: the agent got %q, want %q", name, got, want)
		}
	}
}

// Agents take seconds to start, so each goes through every check in one session.
func TestRealAgentsUnderAnAccount(t *testing.T) {
	for harness, setUp := range map[string]func(testing.TB) agents.Setup{"claude-code": agents.Claude, "gemini": agents.Gemini, "codex": agents.Codex} {
		t.Run(harness, func(t *testing.T) {
			t.Parallel()
			setup, old, renewed := setUp(t), "old-"+rand.Text(), "new-"+rand.Text()
			m, file := rig.New(t, setup.Env...), filepath.Join(setup.Home, "token")
			write(t, file, old+"\n")
			addAccount(t, m.Home, "work", harness, "token = { file = '~/token' }")
			if settings, err := os.ReadFile(filepath.Join(setup.Home, ".gemini/settings.json")); err == nil {
				write(t, filepath.Join(m.Home, "logins/work.token/.gemini/settings.json"), strings.Replace(string(settings), `"auth": {"selectedType": "gemini-api-key"}`, `"folderTrust": {"enabled": false}`, 1))
			}
			if settings, err := os.ReadFile(filepath.Join(setup.Home, ".codex/config.toml")); err == nil {
				write(t, filepath.Join(m.Home, "logins/work.token/config.toml"), "cli_auth_credentials_store = 'ephemeral'\n"+strings.Replace(string(settings), `env_key = "SCRIPTED_KEY"`, "requires_openai_auth = true", 1))
			}
			write(t, filepath.Join(m.Home, "config.toml"), fmt.Sprintf("[mcp_servers.second]\ncommand = [%q, 'mcp']\n", m.Binary))
			m.Up()
			c := m.Script()
			s := createUnder(c.Dial(m.HostID), setup.Name, "work")
			wantCredential := func(token string) {
				t.Helper()
				if header := fmt.Sprint(setup.Model.Header()); !strings.Contains(header, token) || strings.Contains(header, "dummy") {
					t.Errorf("want only the account's token in %s", header)
				}
			}

			setup.Model.Expire(true)
			s.Submit("say: First.")
			s.Submit("say: Second.")
			failed := s.Ended()
			awaitMessage(c, "Sign in to "+setup.Name, nil)
			wantCredential(old)
			write(t, file, renewed)
			setup.Model.Expire(false)
			s.Must("prompt.resolve_sign_in", resolution(s, failed, true), nil)
			if first, second := s.Ended(), s.Ended(); first.Text != "First." || second.Text != "Second." {
				t.Fatalf("the turns ended with %+v and %+v", first, second)
			}
			wantCredential(renewed)
			for _, server := range []string{"tailgate", "second"} {
				if request := strings.ReplaceAll(setup.Model.Request(), "__", "_"); !strings.Contains(request, server+"_share_app") {
					t.Errorf("the model was not offered the tools of %s", server)
				}
			}
			if setup.Name == "claude" {
				asksThroughItsTool(t, s, setup.Model)
			}
			wantNowhere(t, old, m, c, s.Wire)
			wantNowhere(t, renewed, m, c, s.Wire)
		})
	}
}

func asksThroughItsTool(t *testing.T, s rig.Session, model *agents.Model) {
	t.Helper()
	s.Submit(`call: mcp__tailgate__ask {"question": "Which port?", "choices": ["80", "443"]}`)
	s.Must("approval.respond", s.Answer(s.Asked(), "once"), nil)
	var question wire.Ask
	s.Await(wire.ClarifyRequest, &question)
	s.Must("clarify.respond", rig.Params{"session_id": s.ID, "prompt_id": question.PromptID, "execution_generation": question.Generation, "answer": "443"}, nil)
	if end := s.Ended(); end.Outcome != wire.Completed || !strings.Contains(fmt.Sprint(model.History()), "The user answered: 443") {
		t.Errorf("the turn ended with %+v, and the model got %.2000v", end, model.History())
	}
}
