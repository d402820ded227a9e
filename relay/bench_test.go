package relay

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/testkit/lab"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

func reportSpread(b *testing.B, name string, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2].Milliseconds()), name+"-median-ms")
	b.ReportMetric(float64(times[len(times)-1].Milliseconds()), name+"-worst-ms")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkRelayRestart times from starting a relay again to its desktop being
// online. The baseline is the time until the relay itself answers.
func BenchmarkRelayRestart(b *testing.B) {
	for _, way := range []string{"loopback", "tailnet"} {
		b.Run(way, func(b *testing.B) {
			env, serve := []string(nil), []string{"relay"}
			if way == "tailnet" {
				tailnet := lab.New(b, lab.Options{})
				env, serve = tailnet.Env(), append(serve, tailnet.Flags()...)
			}
			relay, desktop := rig.New(b, env...), rig.New(b, env...)
			relay.Serve(serve...)
			desktop.Run("join", relay.Invite())
			desktop.Up()
			relay.AwaitOnline(desktop, true)
			c := relay.Script()

			var answers, backs []time.Duration
			for i := 0; b.Loop(); i++ {
				relay.Stop()
				time.Sleep(time.Duration(i%5) * 700 * time.Millisecond) // to meet each stage of the backoff
				start := time.Now()
				relay.Serve(serve...)
				answers = append(answers, time.Since(start))
				for events, data := c.Events(), ""; !strings.Contains(data, `"online":true`); {
					var open bool
					if _, data, open = events.Next(); !open {
						b.Fatal("the desktop did not come back")
					}
				}
				backs = append(backs, time.Since(start))
			}
			reportSpread(b, "baseline", answers)
			reportSpread(b, "back", backs)
		})
	}
}

// BenchmarkFrozenDesktop times from SIGSTOP to the desktop being listed offline.
func BenchmarkFrozenDesktop(b *testing.B) {
	relay := rig.StartRelay(b)
	desktop, c := relay.AddDesktop(), relay.Script()
	var times []time.Duration
	for b.Loop() {
		events, start := c.Events(), time.Now()
		desktop.Freeze()
		events.Await("host", `"online":false`)
		times = append(times, time.Since(start))
		desktop.Signal(syscall.SIGCONT)
		events.Await("host", `"online":true`)
	}
	reportSpread(b, "offline", times)
}

// BenchmarkRevocation times from asking for a revocation to the end of a stream
// through a tunnel. The baseline is a request that changes nothing.
func BenchmarkRevocation(b *testing.B) {
	relay := rig.StartRelay(b)
	desktop := relay.AddDesktop()
	owner, _ := relay.Anonymous().Pair(relay.Code().Code, "phone")
	var baseline, times []time.Duration
	for b.Loop() {
		script := relay.Script()
		socket, start := script.Dial(desktop.HostID), time.Now()
		owner.Must("GET /v1/tokens", nil, nil)
		baseline, start = append(baseline, time.Since(start)), time.Now()
		owner.Must("DELETE /v1/tokens/"+script.ID, nil, nil)
		socket.AwaitClosed()
		times = append(times, time.Since(start))
	}
	reportSpread(b, "baseline", baseline)
	reportSpread(b, "closed", times)
}

// BenchmarkIdleDesktops reads the resident memory of a real relay before and
// after 1,000 tunnels connect, each with an agent, a project and a session.
func BenchmarkIdleDesktops(b *testing.B) {
	const count = 1000
	for b.Loop() {
		relay := rig.StartRelay(b)
		admin := relay.Anonymous()
		first := relay.AddDesktop("--admin")
		admin.Token = first.HostToken()
		before := relay.ResidentKiB()
		for range count {
			d := enrol(admin, relay.Anonymous())
			id := api.OwnedID(d.HostID, "one")
			d.connect(b, items(
				api.FeedItem{Catalog: &api.Catalog{Agents: []api.Agent{{ID: id, Name: "one"}}, Projects: []api.Project{{ID: id, Name: "one"}}}},
				api.FeedItem{Session: &api.Session{ID: id}}, api.FeedItem{Synced: true}), nil)
		}
		time.Sleep(20 * time.Second) // several rounds of pings
		after := relay.ResidentKiB()
		if online := slices.DeleteFunc(admin.Directory().Hosts, func(h api.Host) bool { return !h.Online }); len(online) != count+1 {
			b.Fatalf("%d desktops are online", len(online))
		}
		b.ReportMetric(before/1024, "baseline-MiB")
		b.ReportMetric((after-before)/count, "KiB/desktop")
		b.ReportMetric(0, "ns/op")
		relay.Stop()
	}
}
