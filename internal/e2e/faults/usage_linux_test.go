package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

// restTime is past the two minutes for which the relay keeps a silent client's idle connection.
const restTime = 130 * time.Second

// perDatabase is the most that SQLite's pool opens: the file and its log for a writer and four readers, and one index.
const perDatabase = 11

// usage is what a process holds. The descriptors of its databases are counted apart, since a pool that has grown does not shrink.
type usage struct {
	goroutines, descriptors, heapMiB, residentMiB float64

	databases map[string]int
}

var (
	// restingSlack is less than the three rounds that the rarest kind of fault has, so a leak of one a round exceeds it.
	restingSlack = usage{goroutines: 2, descriptors: 2, heapMiB: 2, residentMiB: 24}
	// busySlack allows for idle connections and streams too.
	busySlack = usage{goroutines: 6, descriptors: 6, heapMiB: 2, residentMiB: 24}
)

func measure(m *rig.Machine) usage {
	for range 2 { // it takes two collections to empty a sync.Pool
		m.Desk().Fetch("GET "+api.ProfilesPath+"heap?gc=1", nil)
	}
	got := m.Metrics()
	u := usage{
		goroutines: got["go_goroutines"], databases: map[string]int{},
		heapMiB: got["go_memstats_heap_alloc_bytes"] / (1 << 20), residentMiB: got["process_resident_memory_bytes"] / (1 << 20),
	}
	for _, file := range openFiles(m) {
		if name, _, ok := strings.Cut(filepath.Base(file), ".db"); ok {
			u.databases[name]++
		} else {
			u.descriptors++
		}
	}
	return u
}

func openFiles(m *rig.Machine) (files []string) {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", m.PID())) // the pattern is sound
	for _, link := range links {
		if file, err := os.Readlink(link); err == nil {
			files = append(files, file)
		}
	}
	return files
}

// least takes the lowest counts of a few samples, since a sample may see the request before it, or a timer at work.
func least(m *rig.Machine) usage {
	u := measure(m)
	for range 4 {
		time.Sleep(time.Second / 2)
		next := measure(m)
		u.goroutines, u.descriptors = min(u.goroutines, next.goroutines), min(u.descriptors, next.descriptors)
	}
	return u
}

func (u usage) within(baseline, slack usage) bool {
	for _, n := range u.databases {
		if n > perDatabase {
			return false
		}
	}
	return u.goroutines <= baseline.goroutines+slack.goroutines && u.descriptors <= baseline.descriptors+slack.descriptors &&
		u.heapMiB <= baseline.heapMiB+slack.heapMiB && u.residentMiB <= baseline.residentMiB+slack.residentMiB
}

// rest waits, under -full, until all that is idle has timed out.
func (w *world) rest() {
	if *full {
		w.hangUp()
		time.Sleep(restTime)
	}
}

// baseline returns what a process holds after rest.
func baseline(m *rig.Machine) usage {
	if *full {
		return least(m)
	}
	return measure(m)
}

// settle reports whether a process is back at its baseline after rest. The small run has had none, so it waits up to limit.
func settle(m *rig.Machine, was usage, limit time.Duration) (usage, bool) {
	if *full {
		now := least(m)
		return now, now.within(was, restingSlack)
	}
	for deadline := time.Now().Add(limit); ; time.Sleep(time.Second) {
		if now := measure(m); now.within(was, busySlack) || time.Now().After(deadline) {
			return now, now.within(was, busySlack)
		}
	}
}
