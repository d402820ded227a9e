//go:build unix

package grants

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

const signUp = `<!doctype html><title>Sign up</title><h1>Sign up</h1>
<form method=post action=/welcome>
<label>Name <input name=name value=nobody></label> <label>Secret word <input type=password name=w></label>
<label>Plan <select name=plan><option value=f>Free<option value=p>Pro</select></label>
<label>Age <input type=number></label> <label><input type=checkbox name=news> News</label> <div style="height:2000px"></div> <button>Join</button>
</form>
<button onclick="this.textContent = 'Count ' + ++window.n">Count 0</button>
<script>n = 0; console.log("ready"); addEventListener("scroll", () => console.log("scrolled"), {once: true})</script>`

// shop is an app that counts its requests.
type shop struct {
	*httptest.Server
	hits    atomic.Int64
	waiting chan struct{} // gets an item when /hang begins, and another when it is cancelled
}

// seen is what the shop says of a request for any other path.
type seen struct {
	Method, URI, Host, Body string
	Header                  http.Header
}

func newShop(t testing.TB) *shop {
	s := &shop{waiting: make(chan struct{}, 8)}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.hits.Add(1)
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, signUp)
		case "/welcome":
			fmt.Fprintf(w, "<!doctype html><p>Welcome %s, plan %s, news %s, %d letters, as %s",
				r.FormValue("name"), r.FormValue("plan"), r.FormValue("news"), len(r.FormValue("w")), r.Header.Get(api.PersonHeader))
		case "/go":
			http.SetCookie(w, &http.Cookie{Name: "visit", Value: "1", Path: "/"})
			w.Header().Set("Location", r.FormValue("to"))
			w.WriteHeader(http.StatusFound)
		case "/hang":
			s.waiting <- struct{}{}
			<-r.Context().Done()
			s.waiting <- struct{}{}
		default:
			body, _ := io.ReadAll(r.Body)
			_ = json.NewEncoder(w).Encode(seen{r.Method, r.RequestURI, r.Host, string(body), r.Header})
		}
	}))
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

func upWithShop(t testing.TB) (*rig.Machine, *shop) {
	m, s := rig.New(t), newShop(t)
	m.Up()
	m.AddApp("shop", s.URL)
	return m, s
}

func needChromium(t testing.TB) {
	testkit.Slow(t)
	_, err := exec.LookPath("chromium")
	testkit.Need(t, err == nil, "Chromium is not on PATH")
}

// agent is the official MCP client.
type agent struct {
	t testing.TB
	*mcp.ClientSession
}

type args = map[string]any

func connect(t testing.TB, transport mcp.Transport) agent {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(context.Background(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return agent{t, session}
}

type bearer struct {
	token string
	next  http.RoundTripper
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+b.token)
	return b.next.RoundTrip(r)
}

func overHTTP(t testing.TB, g rig.Grant, from *http.Client) agent {
	t.Helper()
	return connect(t, &mcp.StreamableClientTransport{Endpoint: g.BaseURL + "mcp", HTTPClient: &http.Client{Transport: bearer{g.Token, from.Transport}}})
}

// overStdio runs the command that `grant create` printed, on a computer with no Tailgate home.
func overStdio(t testing.TB, m *rig.Machine, g rig.Grant, env ...string) agent {
	t.Helper()
	cmd := exec.Command("/bin/sh", "-c", "exec "+g.Command)
	cmd.Env = append([]string{"PATH=" + filepath.Dir(m.Binary)}, env...)
	return connect(t, &mcp.CommandTransport{Command: cmd})
}

func (a agent) try(tool string, with args) (text string, failed bool) {
	a.t.Helper()
	result, err := a.CallTool(context.Background(), &mcp.CallToolParams{Name: tool, Arguments: with})
	if err != nil {
		a.t.Fatalf("%s: %v", tool, err)
	}
	for _, content := range result.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			text += c.Text + "\n"
		case *mcp.ImageContent:
			text += string(c.Data)
		}
	}
	return text, result.IsError
}

func (a agent) expect(failure bool, tool string, with args, want string) string {
	a.t.Helper()
	text, failed := a.try(tool, with)
	if failed != failure || !strings.Contains(text, want) {
		a.t.Fatalf("%s %v: isError is %v, with %.2000q; want %q", tool, with, failed, text, want)
	}
	return text
}

func (a agent) does(tool string, with args, want string) string {
	a.t.Helper()
	return a.expect(false, tool, with, want)
}

func (a agent) fails(tool string, with args, want string) {
	a.t.Helper()
	a.expect(true, tool, with, want)
}

func (a agent) toolNames() string {
	a.t.Helper()
	listed, err := a.ListTools(context.Background(), nil)
	if err != nil {
		a.t.Fatal(err)
	}
	var names []string
	for _, tool := range listed.Tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func refOf(t testing.TB, snapshot, label string) string {
	t.Helper()
	_, rest, found := strings.Cut(snapshot, label+" [ref=")
	if !found {
		t.Fatalf("no %s in:\n%s", label, snapshot)
	}
	ref, _, _ := strings.Cut(rest, "]")
	return ref
}

// driverPIDs returns the processes whose command line names a machine's home, as those of its drivers do here.
func driverPIDs(t testing.TB, m *rig.Machine) (pids []int) {
	listing, err := exec.Command("ps", "axww", "-o", "pid=,args=").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		if pid, err := strconv.Atoi(strings.Fields(line)[0]); err == nil && strings.Contains(line, m.Home) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func awaitNoDriver(t testing.TB, m *rig.Machine) {
	t.Helper()
	testkit.Eventually(t, "the driver's processes to end", func() bool { return len(driverPIDs(t, m)) == 0 })
	testkit.Eventually(t, "the driver's files to go", func() bool {
		files, _ := os.ReadDir(filepath.Join(m.Home, "drivers"))
		return len(files) == 0
	})
}

func contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if unwanted, negated := strings.CutPrefix(want, "!"); strings.Contains(text, unwanted) == negated {
			t.Errorf("want %q of:\n%s", want, text)
		}
	}
}
