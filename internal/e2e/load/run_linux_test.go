package load

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
	"github.com/tailgate-dev/tailgate/internal/watch"
)

const (
	// arrivals is how many connect at once.
	arrivals = 16
	// runLimit bounds one run. Only one that has lost an event should meet it.
	runLimit = 5 * time.Minute
	// spare are the descriptors and ports for all but the tunnels and viewers.
	spare = 500
)

type size struct{ desktops, viewers, rounds int }

// figures are what one run took.
type figures struct {
	size
	events                         int
	connecting, delivering, cpu    time.Duration
	emptyKiB, desktopsKiB, peakKiB float64 // of the relay: at the start, with the desktops, and at most
}

func (f figures) kibPerViewer() float64 { return (f.peakKiB - f.desktopsKiB) / float64(f.viewers) }

// run puts desktops and viewers on a new relay. In each round every desktop emits an event,
// and the next begins when every viewer has all that are its due. The error is a viewer's complaint.
func run(t *testing.T, a audience, s size) (figures, error) {
	checkLimits(t, s.desktops+s.viewers+spare)
	relay := rig.StartRelay(t)
	defer relay.Stop()
	var running sync.WaitGroup
	defer running.Wait()
	bounded, cancel := context.WithTimeoutCause(t.Context(), runLimit, errors.New("an event never arrived"))
	defer cancel()
	ctx, fail := context.WithCancelCause(bounded)
	defer fail(nil)

	f := figures{size: s, emptyKiB: relay.ResidentKiB()}
	desk, nobody, script := relay.Desk(), relay.Anonymous(), relay.Script()
	desktops, began := make([]*standIn, s.desktops), time.Now()
	inParallel(t, s.desktops, func(i int) (err error) {
		desktops[i], err = connectStandIn(ctx, &running, desk, nobody)
		return err
	})
	testkit.Eventually(t, "every session to be listed", func() bool { return len(script.Directory().Sessions) == s.desktops })
	f.desktopsKiB = relay.ResidentKiB()

	var awaited atomic.Int64
	arrived := make(chan struct{}, 1)
	inParallel(t, s.viewers, func(i int) error {
		watched := desktops[i%s.desktops:][:1]
		if a.seesAll {
			watched = desktops
		}
		next, err := a.open(ctx, script, watched[0])
		if err == nil {
			running.Go(func() {
				fail(follow(next, watched, func() {
					if awaited.Add(-1) == 0 {
						watch.Poke(arrived)
					}
				}))
			})
		}
		return err
	})
	f.connecting, began = time.Since(began), time.Now()

	due := s.viewers
	if a.seesAll {
		due *= s.desktops
	}
	for round := range s.rounds {
		awaited.Store(int64(due))
		inParallel(t, s.desktops, func(i int) error {
			a.emit(desktops[i], round+1)
			return nil
		})
		select {
		case <-arrived:
			f.events += due
		case <-ctx.Done():
			return f, context.Cause(ctx)
		}
	}
	f.delivering, f.peakKiB = time.Since(began), peakKiB(t, relay)
	f.cpu = time.Duration(relay.Metrics()["process_cpu_seconds_total"] * float64(time.Second))
	return f, context.Cause(ctx)
}

func inParallel(t *testing.T, count int, do func(int) error) {
	t.Helper()
	var workers sync.WaitGroup
	errs := make([]error, arrivals)
	for worker := range arrivals {
		workers.Go(func() {
			for i := worker; i < count && errs[worker] == nil; i += arrivals {
				errs[worker] = do(i)
			}
		})
	}
	workers.Wait()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// peakKiB returns the kernel's record of the most memory that the process has had resident.
func peakKiB(t *testing.T, m *rig.Machine) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", m.PID()))
	found := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if found == nil {
		t.Fatalf("cannot read the relay's peak memory: %v", err)
	}
	peak, _ := strconv.ParseFloat(string(found[1]), 64) // it is digits
	return peak
}

func checkLimits(t *testing.T, connections int) {
	var files syscall.Rlimit // Go has raised it as far as it may, and so will the relay
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) == nil && files.Cur < uint64(connections) {
		t.Fatalf("This run needs %d open files, and the limit is %d. Raise it with `ulimit -n %[1]d`, which may need root.", connections, files.Cur)
	}
	var first, last int
	ports, _ := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range")
	if _, err := fmt.Sscan(string(ports), &first, &last); err == nil && last-first < connections {
		t.Fatalf("This run needs %d ephemeral ports, and there are %d. Widen the sysctl net.ipv4.ip_local_port_range.", connections, last-first)
	}
}
