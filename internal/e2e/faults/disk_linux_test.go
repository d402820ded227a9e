package faults

import (
	"bytes"
	"math/rand/v2"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

func fillDisk(w *world, round int) {
	m := []*rig.Machine{w.relay, w.desktop}[round%2]
	w.refuseWrites(m)
	w.limitFiles(m.PID(), unix.RLIM_INFINITY)
}

// refuseWrites has the kernel refuse a process's writes to files, as a full disk
// does. Half of the time it first lets some through, which tears a transaction.
func (w *world) refuseWrites(m *rig.Machine) {
	const largestLog = 4 << 20 // of SQLite, between checkpoints
	printed := len(m.Output())
	if rand.N(2) == 0 {
		w.limitFiles(m.PID(), rand.Uint64N(largestLog))
		time.Sleep(gently)
	}
	w.limitFiles(m.PID(), 0)
	testkit.Eventually(w.t, "a write to fail", func() bool { return strings.Contains(m.Output()[printed:], "disk I/O error") })
	time.Sleep(gently)
}

func (w *world) limitFiles(pid int, size uint64) {
	if err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil); err != nil {
		w.t.Fatal(err)
	}
}

// restartOnFullDisk ends a process on a full disk, by kill -9 or by Ctrl-C, and starts it again before there is room.
func restartOnFullDisk(w *world, round int) {
	m := []*rig.Machine{w.relay, w.desktop}[round%2]
	w.refuseWrites(m)
	m.Signal([]unix.Signal{unix.SIGKILL, unix.SIGINT}[round/2%2])
	m.Wait()
	w.kills[m]++
	// The larger leaves room for the index of SQLite's log, without which no database opens.
	w.tryStart(m, []int{0, 64 << 10}[round/4%2])
	w.start(m)
}

// tryStart starts a process whose files cannot pass a size. It must exit and
// blame the disk, or else come up and work as soon as there is room. It is gone afterwards.
func (w *world) tryStart(m *rig.Machine, size int) {
	const block = 512 // of ulimit
	args := append([]string{"-c", `ulimit -S -f "$0" && exec "$@"`, strconv.Itoa(size / block), m.Binary}, w.command(m)...)
	process := exec.Command("/bin/sh", append(args, "--listen", strings.TrimPrefix(m.URL, "http://"))...)
	var output bytes.Buffer
	process.Dir, process.Env, process.Stdout, process.Stderr = m.Project, m.Env, &output, &output
	if err := process.Start(); err != nil {
		w.t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = process.Wait() // its code is checked below
		close(exited)
	}()
	defer func() {
		_ = process.Process.Kill() // it may have exited
		<-exited
	}()
	up := false
	testkit.Eventually(w.t, "tailgate to answer or exit", func() bool {
		select {
		case <-exited:
			return true
		default:
			_, err := m.Try("status")
			up = err == nil
			return up
		}
	})
	if !up {
		if said := output.String(); process.ProcessState.ExitCode() != 1 || !strings.Contains(said, "disk has room") || strings.Contains(said, "damaged") {
			w.t.Errorf("with files of %d bytes, it does not blame the disk: %v: %s", size, process.ProcessState, said)
		}
		return
	}
	time.Sleep(gently)
	w.limitFiles(process.Process.Pid, unix.RLIM_INFINITY)
	w.awaitTraffic()
	w.kills[m]++
}
