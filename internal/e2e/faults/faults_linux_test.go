package faults

import (
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

var full = flag.Bool("full", false, "run every fault, for all its rounds")

// A fault is done to a world of its own, over and over, each time once traffic flows again.
type fault struct {
	name       string
	rounds     int
	oneProcess bool                           // `up` alone, with no relay apart
	prepare    func(*testing.T, *rig.Machine) // if set, is given each machine before anything runs there
	strike     func(w *world, round int)
}

// The first three make the 200 kills. Two of them each spare a process, in which a leak would add up.
var faults = []fault{
	{name: "kill -9 of the relay", rounds: 70, strike: func(w *world, _ int) { w.kill(w.relay) }},
	{name: "kill -9 of the desktop", rounds: 70, strike: func(w *world, _ int) { w.kill(w.desktop) }},
	{name: "kill -9 of either or both", rounds: 60, strike: killAny},
	{name: "kill -9 of `up` alone", rounds: 40, oneProcess: true, strike: killUp},
	{name: "Cut links", rounds: 60, strike: cutLinks},
	{name: "Half-open tunnel", rounds: 9, strike: func(w *world, round int) {
		w.tunnel.sever([]breakage{relayUntold, callerUntold, bothUntold}[round%3])
	}},
	{name: "Half-open phone", rounds: 20, strike: func(w *world, _ int) { w.severPhone(relayUntold) }},
	{name: "Full disk", rounds: 20, strike: fillDisk},
	{name: "Start on a full disk", rounds: 8, strike: restartOnFullDisk},
	{name: "Start of `up` alone on a full disk", rounds: 4, oneProcess: true, strike: func(w *world, round int) { restartOnFullDisk(w, 2*round) }},
	{name: "Clock jump", rounds: 10, prepare: withMovableClock, strike: jumpClock},
}

// sampler has one of each fault that is quick.
var sampler = fault{name: "Some of each", rounds: 9, strike: func(w *world, round int) {
	switch {
	case round < 3:
		killAny(w, round)
	case round < 4:
		restartOnFullDisk(w, round)
	case round < 6:
		cutLinks(w, round)
	case round < 7:
		w.tunnel.sever(relayUntold)
	default:
		fillDisk(w, round)
	}
}}

func killAny(w *world, round int) {
	victims := [][]*rig.Machine{{w.relay}, {w.desktop}, {w.relay, w.desktop}, {w.desktop, w.relay}}[round%4]
	if round%5 == 4 {
		w.refuseWrites(victims[0])
	}
	w.kill(victims...)
}

func killUp(w *world, round int) {
	if round%5 == 4 {
		w.refuseWrites(w.desktop)
	}
	w.kill(w.desktop)
}

func cutLinks(w *world, round int) {
	if round%3 != 0 {
		w.severPhone(cut)
	}
	if round%3 != 1 {
		w.tunnel.sever(cut)
	}
}

func TestFaults(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	if !*full {
		sampler.run(t)
		return
	}
	outcomes := make([]outcome, len(faults))
	var running sync.WaitGroup // all at once, whatever -parallel says, since each spends minutes at rest
	for i, f := range faults {
		running.Go(func() { t.Run(f.name, func(t *testing.T) { outcomes[i] = f.run(t) }) })
	}
	running.Wait()
	printTables(outcomes)
}

// outcome is what a fault adds to the tables.
type outcome struct{ traffic, usage string }

func (f fault) run(t *testing.T) (o outcome) {
	w := newWorld(t, f)
	machines := []*rig.Machine{w.relay, w.desktop}
	w.underTraffic(w.awaitTraffic)
	w.rest()
	baselines := []usage{baseline(w.relay), baseline(w.desktop)}

	w.underTraffic(func() {
		for round := range f.rounds {
			w.awaitTraffic()
			f.strike(w, round)
		}
		w.awaitTraffic()
	})
	complaints := w.judge()
	for _, complaint := range complaints {
		t.Error(complaint)
	}
	o.traffic = w.trafficRow(f, len(complaints))
	w.phone.HTTP.CloseIdleConnections()
	w.rest()
	for i, name := range []string{"Relay", "Desktop"} {
		was := baselines[i]
		now, ok := settle(machines[i], was, restTime)
		if !ok {
			_, stacks := machines[i].Desk().Fetch("GET "+api.ProfilesPath+"goroutine?debug=1", nil)
			t.Errorf("%s: it holds %+v, and held %+v before\n%q\n%s", name, now, was, openFiles(machines[i]), stacks)
		}
		if w.kills[machines[i]] == 0 {
			o.usage += fmt.Sprintf("| %s | %s | %.0f, %.0f | %.0f, %.0f | %.1f, %.1f | %.0f, %.0f |\n", f.name, name,
				was.goroutines, now.goroutines, was.descriptors, now.descriptors, was.heapMiB, now.heapMiB, was.residentMiB, now.residentMiB)
		}
	}
	return o
}

func (w *world) trafficRow(f fault, complaints int) string {
	var row strings.Builder
	fmt.Fprintf(&row, "| %s | %d |", f.name, f.rounds)
	var repeats, unknown, late int
	for _, s := range w.senders {
		fmt.Fprintf(&row, " %d |", len(s.requests)-s.count(unanswered))
		repeats, unknown, late = repeats+s.repeats, unknown+s.count(cutShort), late+s.count(lapsed)
	}
	fmt.Fprintf(&row, " %d | %d | %d | %d |\n", repeats, unknown, late, complaints)
	return row.String()
}

func printTables(outcomes []outcome) {
	fmt.Print("\n| Fault | Rounds | Direct prompts | Held prompts | Queued calls | Inbox messages | Retries | Reported unknown | Reported lapsed | Lost or doubled |\n",
		strings.Repeat("|---", 10), "|\n")
	for _, o := range outcomes {
		fmt.Print(o.traffic)
	}
	fmt.Print("\n| Before and after | Process | Goroutines | Descriptors | Live heap, MiB | Resident, MiB |\n", strings.Repeat("|---", 6), "|\n")
	for _, o := range outcomes {
		fmt.Print(o.usage)
	}
	fmt.Println()
}
