package faults

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/home"
	"github.com/tailgate-dev/tailgate/internal/testkit"
)

// TestPlantedHarmIsCaught does for real what the faults must not.
func TestPlantedHarmIsCaught(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	w := newWorld(t, fault{})
	w.underTraffic(w.awaitTraffic)
	if complaints := w.judge(); len(complaints) > 0 {
		t.Fatalf("before any harm: %q", complaints)
	}

	w.rest()
	was, sockets := baseline(w.relay), 10
	if *full {
		sockets = 3
	}
	for range sockets {
		w.phone.Dial(w.desktop.HostID)
	}
	if now, ok := settle(w.relay, was, 0); ok {
		t.Errorf("%d sockets that were left open pass: %+v after %+v", sockets, now, was)
	}

	w.app.Must("POST /api/write", "queued call 0", nil) // a repeat without its key

	w.desktop.Stop()
	w.relay.Stop() // which empties its write-ahead log
	w.start(w.relay)
	held, victim := w.senders[1], &request{text: "held prompt that the disk drops"}
	testkit.Eventually(t, "the prompt to be held", func() bool { return held.send(victim) == nil })
	held.requests = append(held.requests, victim)
	w.relay.Kill()
	if err := os.Remove(filepath.Join(w.relay.Home, home.RelayDB+"-wal")); err != nil {
		t.Fatal(err)
	}
	w.start(w.relay)
	w.start(w.desktop)
	w.underTraffic(w.awaitTraffic)

	want := []string{"lost: held prompt that the disk drops is forgotten, and arrived 0 times", "doubled: queued call 0 arrived 2 times"}
	if got := w.judge(); !slices.Equal(got, want) {
		t.Errorf("the complaints are %q; want %q", got, want)
	}
}
