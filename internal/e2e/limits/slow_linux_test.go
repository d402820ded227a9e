package limits

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
	"github.com/tailgate-dev/tailgate/internal/wire"
)

var patient = flag.Bool("patient", false, "also wait the 90 s that it takes to drop a slow WebSocket")

// begin sends the start of a request, with one more header and whatever follows the headers.
func begin(t *testing.T, c rig.Client, route, header, rest string) net.Conn {
	t.Helper()
	to, _ := url.Parse(c.URL)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", "127.0.0.1:"+to.Port())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(3 * time.Minute))
	if _, err := fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n%s%s", route, to.Host, c.Token, header, rest); err != nil {
		t.Fatal(err)
	}
	return conn
}

// stall returns the answer to a request that stops short.
func stall(t *testing.T, c rig.Client, route, header, body string) string {
	t.Helper()
	resp, err := http.ReadResponse(bufio.NewReader(begin(t, c, route, header, "\r\n\r\n"+body)), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return string(answer)
}

// drip sends a byte each second, and returns all that is said until the other side hangs up.
func drip(conn net.Conn) (string, error) {
	go func() {
		for range time.Tick(time.Second) {
			if _, err := conn.Write([]byte("x")); err != nil {
				return
			}
		}
	}()
	said, err := io.ReadAll(conn)
	return string(said), err
}

func TestSlowSenders(t *testing.T) {
	t.Parallel()
	testkit.Slow(t)
	m := rig.Start(t, "--handler-listen", "127.0.0.1:0")
	capMemory(t, m, *relayCap)
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, n, " bytes")
	}))
	defer backend.Close()
	var gateway struct{ URL string }
	m.JSON(&gateway, "handler", "add-host", "slow")
	owner, stranger, app, rpc := m.Script(), m.Anonymous(), m.AddApp("shop", backend.URL).URL, "/v1/hosts/"+m.HostID+"/rpc"

	type sender struct {
		name   string
		conn   net.Conn
		answer string
	}
	const long, body = "Content-Length: 1000", "\r\n\r\n"
	senders := []sender{
		{"headers", begin(t, stranger, "GET /v1/health", "X-Slow: ", ""), ""},
		{"a body that is read", begin(t, owner, "POST "+rpc, long, body), "did not arrive whole"},
		{"a stranger's body", begin(t, stranger, "POST "+rpc, long, body), "401"},
		{"a body for the web app", begin(t, stranger, "GET /", long, body), "200"},
		{"a stranger's body for an app", begin(t, stranger.At(app), "POST /", long, body), "401"},
		{"a stranger's body for Handler's gateway", begin(t, stranger.At(gateway.URL), "POST /v1/host/up", long, body), ""},
		{"an upload to an app, which has no limit", begin(t, owner.At(app), "POST /", "Content-Length: 33\r\nConnection: close", body), "33 bytes"},
	}
	if *patient {
		const handshake = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Protocol: " + wire.Protocol
		conn := begin(t, owner, "GET "+rpc, handshake, body)
		_, _ = conn.Read(make([]byte, 1))                   // the handshake is over
		_, _ = io.WriteString(conn, "\x81\xfe\xff\xffmask") // a frame of 65,535 bytes begins
		senders = append(senders, sender{"a WebSocket frame", conn, wire.GatewayReady})
	}
	var all sync.WaitGroup
	began := time.Now()
	for _, s := range senders {
		all.Go(func() {
			said, err := drip(s.conn)
			if os.IsTimeout(err) || !strings.Contains(said, s.answer) {
				t.Errorf("%s: got %.300q, %v", s.name, said, err)
			}
			t.Logf("%s: over after %v", s.name, time.Since(began).Round(time.Second))
		})
	}
	if end := owner.Dial(m.HostID).Create("demo").Turn("say: Still here."); end.Text != "Still here." {
		t.Errorf("meanwhile, a turn ended with %+v", end)
	}
	all.Wait()
}
