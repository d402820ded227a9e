//go:build unix

package terminals

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

// window runs cmd on a terminal that shows nothing, so that it costs nothing.
func window(b *testing.B, cmd *exec.Cmd) *os.File {
	cmd.Env = append(slices.Clip(cmd.Env), "TERM=xterm-256color")
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 80, Rows: 24})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _, _ = cmd.Process.Kill(), tty.Close(), cmd.Wait() })
	return tty
}

// exchange types keys, and reads until text shows.
func exchange(b *testing.B, tty *os.File, keys, text string) {
	_, err := tty.WriteString(keys)
	var buf [32 << 10]byte
	for seen := buf[:0]; err == nil && !bytes.Contains(seen, []byte(text)); {
		var n int
		kept := copy(buf[:], seen[max(0, len(seen)-len(text)):])
		n, err = tty.Read(buf[kept:])
		seen = buf[:kept+n]
	}
	if err != nil {
		b.Fatal(err)
	}
}

// race runs each step in turn, so that all meet the same load, and returns their median times.
func race(b *testing.B, steps ...func()) (medians []float64) {
	times := make([][]float64, len(steps))
	for b.Loop() {
		for i, step := range steps {
			began := time.Now()
			step()
			times[i] = append(times[i], time.Since(began).Seconds())
		}
	}
	b.ReportMetric(0, "ns/op")
	for _, each := range times {
		medians = append(medians, testkit.Median(each))
	}
	return medians
}

// BenchmarkEcho times a key to cat and back, through a relay and its tunnel to another process.
func BenchmarkEcho(b *testing.B) {
	const echo = "stty raw -echo; echo begun; exec cat"
	relay := rig.StartRelay(b)
	phone := pair(relay).View(relay.AddDesktop().Term("sh", "-c", echo), "")
	phone.Await("begun")
	bare := window(b, exec.Command("sh", "-c", echo))
	exchange(b, bare, "", "begun")
	medians := race(b, func() { exchange(b, bare, "x", "x") }, func() {
		phone.Output = nil
		phone.Type("x")
		phone.Await("x")
	})
	b.ReportMetric(1000*medians[0], "bare-ms")
	b.ReportMetric(1000*medians[1], "relayed-ms")
	b.ReportMetric(1000*(medians[1]-medians[0]), "added-ms")
}

// BenchmarkOutput times cat of a coloured log, until its end shows in a window of tmux, in one of `term`, and through a relay.
func BenchmarkOutput(b *testing.B) {
	_, err := exec.LookPath("tmux")
	testkit.Need(b, err == nil, "tmux is not on PATH")
	relay := rig.StartRelay(b)
	m := relay.AddDesktop()
	var log []byte
	for n := 0; len(log) < 10e6; n++ {
		log = fmt.Appendf(log, "\x1b[32mok\x1b[0m  shop/internal/package%d — compiled, and all of its tests pass\n", n)
	}
	if err := os.WriteFile(filepath.Join(m.Project, "log"), log, 0o600); err != nil {
		b.Fatal(err)
	}
	cat := []string{"sh", "-c", `echo begun; while read n; do cat log; echo "end-$n."; done`}
	tmux := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", "socket", "set-option", "-g", "exit-unattached", "on", ";", "new-session"}, cat...)...)
	tmux.Dir, tmux.Env = m.Project, m.Env
	inWindow := func(cmd *exec.Cmd) func() {
		tty, n := window(b, cmd), 0
		exchange(b, tty, "", "begun")
		return func() {
			n++
			exchange(b, tty, fmt.Sprintf("%d\r", n), fmt.Sprintf("end-%d.", n))
		}
	}
	phone, n := pair(relay).View(m.Term(cat...), ""), 0
	medians := race(b, inWindow(tmux), inWindow(m.Command(b.Context(), append([]string{"term"}, cat...)...)), func() {
		n, phone.Output = n+1, nil
		phone.Type(fmt.Sprintf("%d\r", n))
		phone.Await(fmt.Sprintf("end-%d.", n))
	})
	for i, name := range []string{"tmux", "desk", "relayed"} {
		b.ReportMetric(float64(len(log))/1e6/medians[i], name+"-MB/s")
	}
}
