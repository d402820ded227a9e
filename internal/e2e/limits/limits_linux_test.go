package limits

import (
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"golang.org/x/sys/unix"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
	"github.com/tailgate-dev/tailgate/internal/wire"
)

const mib = 1 << 20

var (
	relayCap   = flag.Uint64("relay-cap", 256, "the relay's memory, in MiB")
	desktopCap = flag.Uint64("desktop-cap", 1024, "the desktop's memory, in MiB")
)

// capMemory sets RLIMIT_DATA, which counts all that Go or SQLite maps for writing. Past it the process dies.
func capMemory(t *testing.T, m *rig.Machine, size uint64) {
	t.Helper()
	if err := unix.Prlimit(m.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: size * mib, Max: size * mib}, nil); err != nil {
		t.Fatal(err)
	}
}

func logMemory(t *testing.T, name string, m *rig.Machine) {
	t.Helper()
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", m.PID()))
	t.Logf("the %s: %s", name, regexp.MustCompile(`Vm(HWM|Data):.*`).FindAll(status, -1))
}

func padded(s string, size int) string { return s + strings.Repeat(" ", size-len(s)) }

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

// The numbers are written out, so that a change to a constant shows here.
func TestLimits(t *testing.T) {
	t.Parallel()
	testkit.Slow(t) // the race detector needs more memory than the caps allow
	relay := rig.StartRelay(t)
	desktop := relay.AddDesktop()
	capMemory(t, relay, *relayCap)
	capMemory(t, desktop, *desktopCap)
	owner, host := relay.Script(), desktop.HostID
	rpc := "POST /v1/hosts/" + host + "/rpc"
	try := func(name string, test func(*testing.T, rig.Client, rig.Session)) {
		t.Run(name, func(t *testing.T) {
			c := owner
			c.T = t
			test(t, c, c.Dial(host).Create("demo"))
			if end := c.Dial(host).Create("demo").Turn("say: Still here."); end.Text != "Still here." {
				t.Errorf("afterwards, a turn ended with %+v", end)
			}
			logMemory(t, "relay", relay)
			logMemory(t, "desktop", desktop)
		})
	}
	says := func(t *testing.T, detail, want string) {
		t.Helper()
		if !strings.Contains(detail, want) {
			t.Errorf("%q does not say %q", detail, want)
		}
	}
	const ping = `{"id":1,"method":"ping"}`

	try("a JSON body", func(t *testing.T, c rig.Client, _ rig.Session) {
		c.Must(rpc, padded(ping, mib), nil)
		says(t, c.Refused(api.TooLarge, rpc, padded(ping, mib+1)), "1 MiB")
		// These never send their end, so the refusal cannot have waited for it.
		says(t, stall(t, c, rpc, "Content-Length: 1000000000000", ""), "too_large")
		says(t, stall(t, c, rpc, "Transfer-Encoding: chunked\r\nConnection: close", "fffffff\r\n"+padded(ping, mib+1)), "too_large")
	})

	try("a stranger's body", func(t *testing.T, c rig.Client, _ rig.Session) {
		c.Token = ""
		c.Refused(api.InvalidRequest, "POST /v1/guest", padded("[]", 16<<10))
		says(t, c.Refused(api.TooLarge, "POST /v1/guest", padded("[]", 16<<10+1)), "16 KiB")
	})

	try("a desktop's pings", func(t *testing.T, c rig.Client, _ rig.Session) {
		flooder := relay.AddDesktop()
		token := flooder.HostToken()
		flooder.Stop()
		relay.AwaitOnline(flooder, false)
		conn, _, err := websocket.Dial(t.Context(), c.URL+"/v1/tunnel", &websocket.DialOptions{ //nolint:bodyclose // Dial owns it.
			Subprotocols: []string{"tailgate-tunnel.v1", "bearer." + token},
		})
		if err != nil {
			t.Fatal(err)
		}
		defer conn.CloseNow()
		pings := []byte(strings.Repeat("\x00\x02\x00\x01\x00\x00\x00\x00ping", 10_000))
		for sent := 0; conn.Write(t.Context(), websocket.MessageBinary, pings) == nil; sent += len(pings) {
			if sent > 100*mib {
				t.Fatal("the relay does not hang up")
			}
		}
	})

	try("a prompt", func(t *testing.T, _ rig.Client, s rig.Session) {
		longest := "fail: Heard.\n" + strings.Repeat("\"<\x01", mib)[:mib-13]
		says(t, s.Turn(longest).FailureReason, "Heard.")
		says(t, s.Refused(wire.InvalidParams, "prompt.submit", rig.Params{"session_id": s.ID, "submission_id": "1", "text": longest + "x"}).Detail, "1 MiB")
		for prompt, want := range map[string]string{longest: "Heard.", longest + "x": "longer than 1 MiB"} {
			run := desktop.Command(t.Context(), "run", "demo")
			run.Stdin = strings.NewReader(prompt)
			out, _ := run.CombinedOutput()
			says(t, string(out), want)
		}
	})

	try("an attachment", func(t *testing.T, _ rig.Client, s rig.Session) {
		var image wire.Attachment
		for range 25 {
			piece := []byte(padded("GIF89a", mib))
			s.Must("image.attach_bytes", rig.Params{"session_id": s.ID, "content_base64": piece, "path": image.Path, "offset": image.Bytes}, &image)
		}
		more := rig.Params{"session_id": s.ID, "content_base64": []byte("x"), "path": image.Path, "offset": 25 * mib}
		says(t, s.Refused(wire.InvalidParams, "image.attach_bytes", more).Detail, "25 MiB")
		s.Must("prompt.submit", rig.Params{"session_id": s.ID, "submission_id": "1", "text": "say: Seen.", "attachments": []wire.ImageRef{{Path: image.Path, Mime: image.Mime}}}, nil)
		says(t, s.Ended().Text, strconv.Itoa(25*mib)+" bytes")
	})

	try("a WebSocket message", func(t *testing.T, _ rig.Client, s rig.Session) {
		if err := s.Raw([]byte(padded(ping, 16*mib)), nil); err != nil {
			t.Error(err)
		}
		if err := s.Raw([]byte(padded(ping, 16*mib+1)), nil); websocket.CloseStatus(err) != websocket.StatusMessageTooBig {
			t.Errorf("one byte more got %v", err)
		}
	})

	try("the largest message on many sockets at once", func(t *testing.T, c rig.Client, _ rig.Session) {
		largest := []byte(padded("?", 16*mib))
		var sockets sync.WaitGroup
		for range 64 {
			socket := c.Dial(host)
			sockets.Go(func() {
				if err := socket.Raw(largest, nil); err == nil || !strings.Contains(err.Error(), "not JSON") {
					t.Errorf("it was not read to its end and answered: %v", err)
				}
			})
		}
		sockets.Wait()
	})

	try("a line from an agent", func(t *testing.T, _ rig.Client, s rig.Session) {
		const begin, end = `{"method":"session/update","params":{"update":{"sessionUpdate":"tool_call","toolCallId":"t","status":"completed","rawOutput":"`, `"}}}`
		turn := func(size int) wire.Complete {
			steps, line := filepath.Join(desktop.Project, ".steps"), begin+strings.Repeat("x", size-len(begin+end))+end
			if err := errors.Join(os.MkdirAll(steps, 0o700), os.WriteFile(filepath.Join(steps, "long"), []byte("raw: "+line), 0o600)); err != nil {
				t.Fatal(err)
			}
			return s.Turn("long")
		}
		if end := turn(64 * mib); end.Outcome != wire.Completed {
			t.Errorf("the longest ended with %+v", end)
		}
		says(t, turn(64*mib+1).FailureReason, "more than 64 MiB")
		says(t, s.Turn("say: Back.").Text, "Back.")
	})

	try("queued prompts", func(t *testing.T, _ rig.Client, s rig.Session) {
		s.Submit("run: true")
		s.Asked()
		for range 32 {
			s.Submit(padded("x", mib/8))
		}
		says(t, s.Refused(wire.QueueFull, "prompt.submit", rig.Params{"session_id": s.ID, "submission_id": "1", "text": "x"}).Detail, "32 prompts")
	})

	try("an app's bodies", func(t *testing.T, c rig.Client, _ rig.Session) {
		size := int64(*relayCap+1) * mib
		backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			n, _ := io.Copy(io.Discard, r.Body)
			_, _ = io.CopyN(w, zeros{}, n)
		}))
		defer backend.Close()
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, desktop.AddApp("echo", backend.URL).URL, io.LimitReader(zeros{}, size))
		req.Header.Set("Authorization", "Bearer "+c.Token)
		resp, err := c.HTTP.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		if n, err := io.Copy(io.Discard, resp.Body); n != size || err != nil {
			t.Errorf("%d of %d bytes came back (%s, %v)", n, size, resp.Status, err)
		}
	})

	try("failed credentials", func(_ *testing.T, c rig.Client, _ rig.Session) {
		c.Token = "wrong"
		for range 30 {
			c.Refused(api.Unauthenticated, "GET /v1/hosts", nil)
		}
		c.Refused(api.RateLimited, "GET /v1/hosts", nil)
	})

	t.Run("held requests", func(t *testing.T) {
		for _, limit := range []struct{ count, size int }{{500, 100}, {32, mib}} {
			away := relay.AddDesktop()
			away.Stop()
			relay.AwaitOnline(away, false)
			c, route := owner, "POST /v1/hosts/"+away.HostID+"/rpc"
			c.T = t
			fresh := func() rig.Client {
				c.Header = http.Header{"Prefer": {"respond-async"}, "Idempotency-Key": {rand.Text()}}
				return c
			}
			for range limit.count {
				fresh().Must(route, padded(`{"method":"prompt.submit"}`, limit.size), nil)
			}
			says(t, fresh().Refused(api.LimitReached, route, "1"), "Wake the desktop")
		}
		owner.Must(rpc, ping, nil)
		logMemory(t, "relay", relay)
	})
}
