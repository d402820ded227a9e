package handler

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

// There are enough callers that none meets its rate limit.
const manyHosts, manyDevices = 200, 2000

func startCrowded(b *testing.B) (m *rig.Machine, url string) {
	m = rig.New(b)
	m.Serve("relay", "--handler-listen", "0")
	write(b, filepath.Join(m.Project, "state.json"), stateOf(manyHosts, manyDevices))
	m.Run("handler", "import", ".")
	return m, gatewayOf(m).URL
}

// line is a connection on which asking and hearing the answer are separate steps.
type line struct {
	b       *testing.B
	conn    net.Conn
	answers *bufio.Reader
}

func dial(b *testing.B, url string) line {
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { conn.Close() })
	return line{b, conn, bufio.NewReader(conn)}
}

func (l line) ask(id, route, body string) line {
	const request = "%s HTTP/1.1\r\nHost: gateway\r\nAuthorization: Bearer %s.%s\r\nContent-Length: %d\r\n\r\n%s"
	if _, err := fmt.Fprintf(l.conn, request, route, id, secret, len(body), body); err != nil {
		l.b.Fatal(err)
	}
	return l
}

func (l line) hear(part string) []byte {
	resp, err := http.ReadResponse(l.answers, nil)
	if err != nil {
		l.b.Fatal(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode >= 300 || !strings.Contains(string(body), part) {
		l.b.Fatalf("got %s %s (%v), want %q", resp.Status, body, err, part)
	}
	return body
}

func upload(device, n int) string {
	e := sealed(n)
	e["dev"] = deviceID(device)
	body, _ := json.Marshal(map[string]any{"envelopes": []any{e}})
	return string(body)
}

// BenchmarkPollWakes times a host's envelope from its sending until a waiting
// poll has it. The baseline is a health check of the same process.
func BenchmarkPollWakes(b *testing.B) {
	const settle = 2 * time.Millisecond // for the poll to begin waiting, and the process to go idle
	_, url := startCrowded(b)
	host, phone := dial(b, url), dial(b, url)
	var wakes, baseline []time.Duration
	polls := make([]struct{ Cursor string }, manyDevices)
	for n := 0; b.Loop(); n++ {
		device := n % manyDevices
		body := upload(device, n)
		phone.ask(deviceID(device), "GET /v1/device/poll?after="+polls[device].Cursor, "")
		time.Sleep(settle)
		began := time.Now()
		host.ask(hostID(device%manyHosts), "POST /v1/host/up", body)
		answer := phone.hear(envelopeID(n))
		wakes = append(wakes, time.Since(began))
		host.hear("")
		if err := json.Unmarshal(answer, &polls[device]); err != nil {
			b.Fatal(err)
		}

		time.Sleep(settle)
		began = time.Now()
		host.ask("", "GET /v1/health", "").hear("true")
		baseline = append(baseline, time.Since(began))
	}
	b.ReportMetric(0, "ns/op")
	for unit, times := range map[string][]time.Duration{"ms-wake-median": wakes, "ms-health-median": baseline} {
		b.ReportMetric(testkit.Median(times).Seconds()*1000, unit)
	}
}

// BenchmarkWaitingPolls measures the resident memory of 2,000 waiting polls,
// connection included. The baseline is as many idle connections to a like process.
func BenchmarkWaitingPolls(b *testing.B) {
	cost := func(route string, waits bool) float64 {
		m, url := startCrowded(b)
		m.Stop() // so that the import leaves no spare heap
		m.Serve("relay", "--handler-listen", strings.TrimPrefix(url, "http://"))
		defer m.Stop()
		before, lines := m.ResidentKiB(), make([]line, manyDevices)
		for n := range lines {
			lines[n] = dial(b, url).ask(deviceID(n), route, "")
		}
		time.Sleep(time.Second) // for the last to begin waiting
		each, host := (m.ResidentKiB()-before)/manyDevices, dial(b, url)
		for n, l := range lines {
			if waits {
				host.ask(hostID(n%manyHosts), "POST /v1/host/up", upload(n, n)).hear("")
				l.hear(envelopeID(n))
			} else {
				l.hear("true")
			}
			l.conn.Close()
		}
		return each
	}
	for b.Loop() {
		b.ReportMetric(cost("GET /v1/device/poll", true), "KiB/poll")
		b.ReportMetric(cost("GET /v1/health", false), "KiB/idle-conn")
	}
	b.ReportMetric(0, "ns/op")
}
