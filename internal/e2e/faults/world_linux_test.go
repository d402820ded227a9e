package faults

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

// world is a relay and a desktop, each a process, and a phone. All that goes between them crosses a link.
// Under `up` alone, the relay and the desktop are one machine, and the tunnel is unused.
type world struct {
	t              *testing.T
	relay, desktop *rig.Machine
	tunnel         *link
	phoneLinks     map[string]*link // by the relay's port
	phone, app     rig.Client
	socket         *rig.Wire // of the direct prompts
	senders        []*sender

	kills map[*rig.Machine]int
	// mayLapse means that a clock has passed the time for which requests are held.
	mayLapse bool
}

func newWorld(t *testing.T, f fault) *world {
	w := &world{t: t, tunnel: newLink(t), phoneLinks: map[string]*link{}, kills: map[*rig.Machine]int{}}
	if !f.oneProcess {
		w.relay = rig.New(t) // first, so that it is stopped last
	}
	w.desktop = rig.New(t, "PATH="+testkit.DenoDir(t)+":/usr/bin:/bin")
	w.relay = cmp.Or(w.relay, w.desktop)
	if f.prepare != nil {
		f.prepare(t, w.relay)
		f.prepare(t, w.desktop)
	}
	w.desktop.AddScriptedAgent("demo")
	w.start(w.relay)
	if !f.oneProcess {
		w.tunnel.leadTo(strings.TrimPrefix(w.relay.URL, "http://"))
		w.desktop.Run("join", w.relay.Invite())
		w.start(w.desktop)
		w.relay.AwaitOnline(w.desktop, true)
	}

	diary := w.deployDiary()
	transport := &http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(address)
		return new(net.Dialer).DialContext(ctx, network, w.phoneLinks[port].Addr().String())
	}}
	for _, origin := range []string{w.relay.URL, diary} {
		u, err := url.Parse(origin)
		if err != nil {
			t.Fatal(err)
		}
		w.phoneLinks[u.Port()] = newLink(t)
		w.phoneLinks[u.Port()].leadTo("127.0.0.1:" + u.Port())
	}
	w.phone = w.relay.Script()
	w.phone.HTTP = &http.Client{Transport: transport}
	w.app = w.phone.At(diary)
	t.Cleanup(transport.CloseIdleConnections)
	w.senders = []*sender{w.directPrompts(), w.heldPrompts(), w.queuedCalls(), w.inboxMessages()}
	return w
}

func (w *world) start(m *rig.Machine) { m.Serve(w.command(m)...) }

func (w *world) command(m *rig.Machine) []string {
	if m == w.desktop {
		return []string{"up", "."}
	}
	return []string{"relay", "--public-url", "http://" + w.tunnel.Addr().String()}
}

// deployDiary returns the origin of a mini-app that writes down each call, and takes no notice of its key.
func (w *world) deployDiary() string {
	for name, content := range map[string]string{
		"app.toml":           "apiVersion = 'handler.miniapp/v1'\nname = 'diary'\nversion = '1.0.0'\nroutes.'POST /api/write' = 'queued'",
		"ui/dist/index.html": "A diary",
		"server/main.ts": `
			const file = Deno.env.get("HANDLER_APP_DATA") + "/diary";
			Deno.writeTextFileSync(file, "", { append: true });
			Deno.serve({ path: Deno.env.get("HANDLER_APP_SOCKET")! }, async (request) => {
				if (request.method !== "POST") return new Response(Deno.readTextFileSync(file));
				Deno.writeTextFileSync(file, await request.text() + "\n", { append: true });
				return Response.json({}, { status: 201 });
			});`,
	} {
		path := filepath.Join(w.desktop.Project, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			w.t.Fatal(err)
		}
	}
	w.desktop.Run("app", "deploy", ".", "--yes")
	var listed api.Directory
	w.relay.Script().Must("GET /v1/apps", nil, &listed)
	return listed.Apps[0].URL
}

// kill is kill -9 for all the machines at once. Each then starts again.
func (w *world) kill(machines ...*rig.Machine) {
	for _, m := range machines {
		m.Signal(os.Kill)
	}
	for _, m := range machines {
		m.Wait()
		w.kills[m]++
		w.start(m)
	}
}

func (w *world) severPhone(b breakage) {
	for _, l := range w.phoneLinks {
		l.sever(b)
	}
}
