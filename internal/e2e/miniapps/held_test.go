package miniapps

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

// deployDiary deploys an app that answers with a line for each call that it has had.
func deployDiary(t *testing.T, m *rig.Machine, version string) {
	t.Helper()
	for name, content := range map[string]string{
		"app.toml":           "apiVersion = 'handler.miniapp/v1'\nname = 'diary'\nversion = '" + version + "'\nroutes.'POST /api/write' = 'queued'",
		"ui/dist/index.html": version,
		"server/main.ts": `
			const file = Deno.env.get("HANDLER_APP_DATA") + "/diary";
			Deno.writeTextFileSync(file, "", { append: true });
			Deno.serve({ path: Deno.env.get("HANDLER_APP_SOCKET")! }, async (request) => {
				if (request.method !== "POST") return new Response(Deno.readTextFileSync(file));
				const text = await request.text(), header = (name: string) => request.headers.get(name);
				Deno.writeTextFileSync(file, [header("X-HANDLER-Person"), text, header("Idempotency-Key"), header("Cookie")].join(" ") + "\n", { append: true });
				if (text === "crash") Deno.exit(1);
				return new Response("wrote " + text, { status: 201 });
			});`,
	} {
		path := filepath.Join(m.Project, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	m.Run("app", "deploy", ".", "--yes", "--person", "sam")
}

func queue(app rig.Client, key, text string) (id string) {
	app.T.Helper()
	app.Header = http.Header{"Idempotency-Key": {key}}
	resp, body := app.Fetch("POST /api/write", text)
	var answer struct {
		Queued bool
		ID     string
	}
	if err := json.Unmarshal([]byte(body), &answer); err != nil || resp.StatusCode != http.StatusAccepted || !answer.Queued {
		app.T.Fatalf("queueing %s: %d %s", text, resp.StatusCode, body)
	}
	return answer.ID
}

func awaitState(app rig.Client, id string, want api.HeldState) {
	app.T.Helper()
	testkit.Eventually(app.T, "a call to be "+string(want), func() bool {
		var h api.Held
		return app.Do("GET /.tailgate/held/"+id, nil, &h) == nil && h.State == want
	})
}

func TestCallsWaitForASleepingDesktop(t *testing.T) {
	desktop, relay := withDeno(t), rig.StartRelay(t)
	desktop.Run("join", relay.Invite())
	desktop.Up()
	deployDiary(t, desktop, "1.0.0")
	open := func(flags ...string) rig.Client {
		phone, _ := relay.Anonymous().Pair(relay.Code(flags...).Code, "phone")
		return phone.OpenApp("diary")
	}
	owner, sam, lost := open(), open("--person", "sam"), open()
	first, _ := owner.Fetch("GET /", nil)
	deployDiary(t, desktop, "2.0.0")
	desktop.Kill()
	relay.AwaitOnline(desktop, false)

	cached := owner
	cached.Header = http.Header{"If-None-Match": {first.Header.Get("ETag")}}
	second, page := cached.Fetch("GET /", nil)
	cached.Header.Set("If-None-Match", second.Header.Get("ETag"))
	if again, _ := cached.Fetch("GET /", nil); page != "2.0.0" || again.StatusCode != http.StatusNotModified {
		t.Errorf("with the desktop off the page is %q, and then %d", page, again.StatusCode)
	}
	if policy := second.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "connect-src 'self'") {
		t.Errorf("the UI's policy is %q", policy)
	}
	owner.Refused(api.HostOffline, "GET /api/diary", nil)
	owner.Refused(api.HostOffline, "POST /api/other", nil)
	owner.Refused(api.TooLarge, "POST /api/write", strings.Repeat("x", 1<<20+1))

	one, regret, crash := queue(owner, "a", "one"), queue(owner, "b", "regret"), queue(owner, "c", "crash")
	queue(lost, "", "stolen")
	two := queue(sam, "a", "two")
	if queue(owner, "a", "one") != one {
		t.Error("a repeat was held again")
	}
	owner.Must("DELETE /.tailgate/held/"+regret, nil, nil)
	sam.Refused(api.NotFound, "GET /.tailgate/held/"+one, nil)
	relay.Run("device", "revoke", lost.ID)
	relay.Kill()
	relay.Serve("relay")
	desktop.Up()
	awaitState(sam, two, api.StateDelivered)
	awaitState(owner, crash, api.StateUnknown)
	want := "owner one " + one + " \nowner crash " + crash + " \nsam two " + two + " \n"
	owner.Header = http.Header{"Idempotency-Key": {"a"}}
	if resp, body := owner.Fetch("POST /api/write", "one"); resp.StatusCode != http.StatusCreated || body != "wrote one" {
		t.Errorf("asking again gave %d %s", resp.StatusCode, body)
	}
	owner.Refused(api.KeyReused, "POST /api/write", "another")

	// The desk takes the app from sam while the relay is away.
	desktop.Stop()
	relay.AwaitOnline(desktop, false)
	late := queue(sam, "", "late")
	relay.Stop()
	desktop.Up()
	desktop.Fails("not yet published", "app", "share", "diary", "sam", "--remove")
	relay.Serve("relay")
	relay.AwaitOnline(desktop, true)
	desktop.Run("app", "share", "diary", "owner") // which waits for the relay
	owner.Header = nil
	owner.Fetch("POST /api/write", "last") // it is behind sam's
	desktop.Run("app", "share", "diary", "sam")
	awaitState(sam, late, api.StateRefused)
	if _, got := owner.Fetch("GET /api/diary", nil); !strings.HasPrefix(got, want+"owner last") {
		t.Errorf("the diary is:\n%s\nwant:\n%s", got, want)
	}
}
