// Package firefox drives headless Firefox over WebDriver BiDi. It is the one
// browser whose push service can be replaced, so it is how tests see a real
// subscription and real decryption. Everything else is for package browser.
package firefox

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/tailgate-dev/tailgate/internal/testkit"
)

const patience = time.Minute

// quietPrefs keep Firefox on loopback, and its first run short.
var quietPrefs = map[string]any{
	"remote.prefs.recommended":                   false, // they turn push off
	"network.dns.disabled":                       true,  // pages are opened by address
	"network.trr.mode":                           5,
	"network.manage-offline-status":              false,
	"network.captive-portal-service.enabled":     false,
	"network.connectivity-service.enabled":       false,
	"datareporting.policy.dataSubmissionEnabled": false,
	"browser.startup.page":                       0,
	"browser.startup.homepage_override.mstone":   "ignore",
	"browser.aboutwelcome.enabled":               false,
	"browser.newtabpage.enabled":                 false,
	"browser.preonboarding.enabled":              false,
}

// Firefox is one tab in a profile of its own, for one goroutine.
type Firefox struct {
	t      testing.TB
	conn   *websocket.Conn
	tab    string
	lastID int
}

// Start opens Firefox with some preferences, until the end of the test. It skips
// the test under -short, or if Firefox is not installed.
func Start(t testing.TB, prefs map[string]any) *Firefox {
	t.Helper()
	testkit.Slow(t)
	path, err := exec.LookPath("firefox-esr")
	if err != nil {
		path, err = exec.LookPath("firefox")
	}
	testkit.Need(t, err == nil, "Firefox is not on PATH")

	profile := newProfile(t, prefs)
	cmd := exec.Command(path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0")
	cmd.Env = []string{"HOME=" + profile, "PATH=/usr/bin:/bin", "MOZ_CRASHREPORTER_DISABLE=1"}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // its children follow
		_ = cmd.Wait()
	})

	f := &Firefox{t: t}
	testkit.Eventually(t, "Firefox to listen", func() bool {
		var server struct {
			Port int `json:"ws_port"`
		}
		said, _ := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json")) // not yet written
		if json.Unmarshal(said, &server) == nil {
			f.conn, _, _ = websocket.Dial(t.Context(), fmt.Sprintf("ws://127.0.0.1:%d/session", server.Port), nil)
		}
		return f.conn != nil
	})
	t.Cleanup(func() { _ = f.conn.CloseNow() })
	f.conn.SetReadLimit(-1)
	f.call("session.new", params{"capabilities": params{}}, nil)
	var created struct{ Context string }
	f.call("browsingContext.create", params{"type": "tab"}, &created)
	f.tab = created.Context
	return f
}

// newProfile does without t.TempDir, which fails the test if a dying child still writes there.
func newProfile(t testing.TB, prefs map[string]any) string {
	dir, err := os.MkdirTemp("", "firefox") //nolint:usetesting // See above.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	all := maps.Clone(quietPrefs)
	maps.Copy(all, prefs)
	var script []byte
	for name, value := range all {
		script = fmt.Appendf(script, "user_pref(%q, %#v);\n", name, value)
	}
	if err := os.WriteFile(filepath.Join(dir, "user.js"), script, 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

type params = map[string]any

func (f *Firefox) call(method string, with params, result any) {
	f.t.Helper()
	if err := f.try(method, with, result); err != nil {
		f.t.Fatalf("Firefox, %s: %v", method, err)
	}
}

func (f *Firefox) try(method string, with params, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	f.lastID++
	err := wsjson.Write(ctx, f.conn, params{"id": f.lastID, "method": method, "params": with})
	reply := struct {
		ID             int
		Error, Message string
		Result         any
	}{Result: result}
	for err == nil && reply.ID != f.lastID {
		err = wsjson.Read(ctx, f.conn, &reply)
	}
	if reply.Error != "" {
		return fmt.Errorf("%s: %s", reply.Error, reply.Message)
	}
	return err
}

// Open goes to a URL.
func (f *Firefox) Open(url string) {
	f.t.Helper()
	f.call("browsingContext.navigate", params{"context": f.tab, "url": url, "wait": "complete"}, nil)
}

// Reload loads the page again.
func (f *Firefox) Reload() {
	f.t.Helper()
	f.call("browsingContext.reload", params{"context": f.tab, "wait": "complete"}, nil)
}

// evaluate runs an expression as if in answer to a tap. It returns "" if that throws, or is falsy.
func (f *Firefox) evaluate(expression string) string {
	var outcome struct{ Result struct{ Value string } }
	_ = f.try("script.evaluate", params{
		"expression": "(async () => String(await (" + expression + ") || ''))()",
		"target":     params{"context": f.tab}, "awaitPromise": true, "userActivation": true,
	}, &outcome)
	return outcome.Result.Value
}

// WaitFor waits until a JavaScript expression, or what it promises, is truthy, and returns that as a string.
func (f *Firefox) WaitFor(expression string) (value string) {
	f.t.Helper()
	defer func() {
		if value == "" {
			f.t.Logf("the page says:\n%s", f.evaluate("document.body.innerText"))
		}
	}()
	testkit.Eventually(f.t, expression, func() bool {
		value = f.evaluate(expression)
		return value != ""
	})
	return value
}

// WaitText waits until the page shows text.
func (f *Firefox) WaitText(text string) {
	f.t.Helper()
	f.WaitFor("document.body.innerText.includes(" + strconv.Quote(text) + ")")
}

// Click clicks the link, button or label that has this as a line of its text, once it is enabled.
func (f *Firefox) Click(name string) {
	f.t.Helper()
	f.WaitFor(`[...document.querySelectorAll("a, button:enabled, label:has(:enabled)")]
		.filter((e) => e.innerText.split("\n").includes(` + strconv.Quote(name) + `)).slice(0, 1).map((e) => e.click()).length`)
}
