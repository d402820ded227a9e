package faults

import (
	"fmt"
	"slices"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

// judge holds what each sender was told against what arrived at the far end.
func (w *world) judge() (complaints []string) {
	for _, s := range w.senders {
		complaints = append(complaints, w.judgeSender(s)...)
	}
	return complaints
}

func (w *world) judgeSender(s *sender) (complaints []string) {
	complain := func(format string, args ...any) { complaints = append(complaints, fmt.Sprintf(format, args...)) }
	effects, times := s.effects(), map[string]int{}
	for _, text := range effects {
		times[text]++
	}
	var inOrder []string
	for _, r := range s.requests {
		switch n := times[r.text]; {
		case n > 1:
			complain("doubled: %s arrived %d times", r.text, n)
		case r.fate == forgotten, r.fate == waiting, r.fate == done && n == 0:
			complain("lost: %s is %s, and arrived %d times", r.text, r.fate, n)
		case r.fate == turnedDown, r.fate == lapsed && (n == 1 || !w.mayLapse):
			complain("wrongly ended: %s is %s, and arrived %d times", r.text, r.fate, n)
		}
		if times[r.text] > 0 {
			inOrder = append(inOrder, r.text)
		}
	}
	if len(complaints) == 0 && !s.unordered && !slices.Equal(effects, inOrder) {
		complain("out of order: %s", s.name)
	}
	// Only what is running when the desktop dies has that excuse.
	if n := s.count(cutShort); n > w.kills[w.desktop] {
		complain("lost: %s was cut short %d times in %d kills of the desktop", s.name, n, w.kills[w.desktop])
	}
	return complaints
}

func (s *sender) count(f fate) (n int) {
	for _, r := range s.requests {
		if r.fate == f {
			n++
		}
	}
	return n
}

// usage is what a process holds.
type usage struct{ goroutines, descriptors, heapMiB, residentMiB float64 }

// slack is for what is pooled: idle connections and streams, and SQLite's readers with their caches.
var slack = usage{goroutines: 6, descriptors: 6, heapMiB: 2, residentMiB: 24}

func measure(m *rig.Machine) usage {
	for range 2 { // it takes two collections to empty a sync.Pool
		m.Desk().Fetch("GET "+api.ProfilesPath+"heap?gc=1", nil)
	}
	got := m.Metrics()
	return usage{got["go_goroutines"], got["process_open_fds"], got["go_memstats_heap_alloc_bytes"] / (1 << 20), got["process_resident_memory_bytes"] / (1 << 20)}
}

func (u usage) within(baseline usage) bool {
	return u.goroutines <= baseline.goroutines+slack.goroutines && u.descriptors <= baseline.descriptors+slack.descriptors &&
		u.heapMiB <= baseline.heapMiB+slack.heapMiB && u.residentMiB <= baseline.residentMiB+slack.residentMiB
}

// settle waits for a process to return to its baseline, and reports whether it did in time.
func settle(m *rig.Machine, baseline usage, limit time.Duration) (usage, bool) {
	for deadline := time.Now().Add(limit); ; time.Sleep(time.Second) {
		if now := measure(m); now.within(baseline) || time.Now().After(deadline) {
			return now, now.within(baseline)
		}
	}
}
