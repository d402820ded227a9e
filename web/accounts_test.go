package web_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

func TestScreensOfAccountsAndTools(t *testing.T) {
	t.Parallel()
	p := newTourist(t)
	write(t, filepath.Join(p.desk.Home, "config.toml"), fmt.Sprintf(`
[projects.shop]
path = %q
[agents.claude]
command = ["sh", "-c", '[ "$KEY" = renewed-token ] || set -- login; exec "$0" "$@"', %q]
token_env = "KEY"
login = ["sh", "-c", "echo Open the link; read code"]
`, p.desk.Project, rig.ScriptedAgent(t)))
	write(t, filepath.Join(p.desk.Home, "accounts/work.toml"),
		"apiVersion = 'handler.account/v1'\nharness = 'claude'\ndescription = 'The office’s subscription'\ntoken = { file = 'token' }")
	token := filepath.Join(p.desk.Home, "accounts/token")
	write(t, token, "expired-token")
	p.Open(p.desk.Code().URL)
	p.Tap("Not now")
	p.Tap("New session")
	p.WaitText("Its own login")
	p.check(`(menu => (menu.value = "work", menu.dispatchEvent(new Event("change"))))(document.querySelectorAll(".picker select")[2])`)
	p.inspect("new-account", "The office’s subscription")
	p.send("first")
	p.WaitText("Sign in to claude as work")
	p.send("second")
	p.inspect("sign-in", "The queue waits")
	p.Tap("Sign in")
	p.WaitText("signing in does not renew")
	p.Tap("Back to sessions")
	p.waitTexts(".cards .caption", "Needs you")
	p.check(`document.querySelector(".card").click() ?? true`)
	write(t, token, "renewed-token")
	p.Tap("Send again")
	p.WaitText("You said: second")
	p.wantPrompts("first", "second")

	p.visit("#/sessions/" + p.begin("under its own login").ID)
	p.WaitText("Its login is missing")
	p.Tap("Sign in")
	p.WaitFor(`document.querySelector(".xterm")`)

	agent := p.desk.Command(t.Context(), "mcp")
	in, err := agent.StdinPipe()
	if err != nil || agent.Start() != nil {
		t.Fatal("tailgate mcp did not start: ", err)
	}
	t.Cleanup(func() { _ = agent.Wait() }) // the context has killed it
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"turnloop","version":"1"}}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"share_app","arguments":{"name":"shop","target":"public"}}}`)
	p.visit("#/")
	p.Tap("Allow")
	p.WaitGone("Your devices will be able")
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"ask","arguments":{"question":"Round up or down?","choices":["Up","Down"]}}}`)
	p.WaitText("Round up or down?")
	p.check(`[...document.querySelectorAll(".card")].find((card) => card.innerText.includes("Questions in shop")).click() ?? true`)
	p.inspect("tool-question", "Answer: Allow")
}
