package load

import (
	"flag"
	"fmt"
	"strings"
	"testing"
)

var full = flag.Bool("full", false, "run at full size, and hold the figures to their targets")

const (
	maxKiBPerViewer = 64
	// maxGrowth is what ten times the load may cost and still count as linear. A square would cost 100.
	maxGrowth = 15
)

func TestSessionWire(t *testing.T) {
	if !*full {
		mustRun(t, sessionWire, size{desktops: 10, viewers: 100, rounds: 10})
		return
	}
	tenth, whole := mustRun(t, sessionWire, size{100, 1000, 50}), mustRun(t, sessionWire, size{1000, 10_000, 50})
	if linear := compare("Session wire", tenth, whole); !linear {
		t.Errorf("ten times the load cost more than %d times as much", maxGrowth)
	}
	if whole.kibPerViewer() > maxKiBPerViewer {
		t.Errorf("a viewer took %.1f KiB; the target is %d", whole.kibPerViewer(), maxKiBPerViewer)
	}
}

// Each of these viewers hears of every desktop, so only their number grows. Their cost is reported, and has no target.
func TestDirectoryStreams(t *testing.T) {
	if !*full {
		mustRun(t, directory, size{desktops: 5, viewers: 50, rounds: 5})
		return
	}
	compare("/v1/events", mustRun(t, directory, size{10, 1000, 10}), mustRun(t, directory, size{10, 10_000, 10}))
}

func TestALostEventIsCaught(t *testing.T) {
	lossy := sessionWire
	lossy.emit = func(d *standIn, seq int) { d.emit(seq + seq/3) }
	if _, err := run(t, lossy, size{desktops: 1, viewers: 2, rounds: 5}); err == nil || !strings.Contains(err.Error(), "event 4 after event 2") {
		t.Errorf("with event 3 left out, the complaint is %v", err)
	}
}

func mustRun(t *testing.T, a audience, s size) figures {
	t.Helper()
	f, err := run(t, a, s)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// compare prints a table for the manual, and reports whether the cost grew linearly.
func compare(title string, tenth, whole figures) (linear bool) {
	fmt.Printf("\n| %s | A tenth | The whole | Growth |\n|---|---|---|---|\n", title)
	row := func(name, format string, of func(figures) float64) (growth float64) {
		growth = of(whole) / of(tenth)
		fmt.Printf("| %s | "+format+" | "+format+" | %.1f× |\n", name, of(tenth), of(whole), growth)
		return growth
	}
	row("Desktops", "%.0f", func(f figures) float64 { return float64(f.desktops) })
	row("Viewers", "%.0f", func(f figures) float64 { return float64(f.viewers) })
	row("Events that arrived in sequence, which is all", "%.0f", func(f figures) float64 { return float64(f.events) })
	row("Time to connect", "%.2f s", func(f figures) float64 { return f.connecting.Seconds() })
	row("Time to deliver", "%.2f s", func(f figures) float64 { return f.delivering.Seconds() })
	cpu := row("The relay's processor time", "%.2f s", func(f figures) float64 { return f.cpu.Seconds() })
	memory := row("Its peak memory, above an empty relay's", "%.0f MiB", func(f figures) float64 { return (f.peakKiB - f.emptyKiB) / 1024 })
	row("The viewers' part of that, for each", "%.1f KiB", figures.kibPerViewer)
	linear = max(cpu, memory) <= maxGrowth
	fmt.Printf("\nTime and memory %s linearly: ten times the load took %.1f times the processor time and %.1f times the memory.\n\n",
		map[bool]string{true: "grow", false: "do not grow"}[linear], cpu, memory)
	return linear
}
