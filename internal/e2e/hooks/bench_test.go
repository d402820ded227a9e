package hooks

import (
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

// BenchmarkHook times the whole process of a hook that need not wait, beside processes that do nothing.
func BenchmarkHook(b *testing.B) {
	m, down := rig.Start(b), rig.New(b)
	call := func(m *rig.Machine, event string) func() *exec.Cmd {
		a := deskAgent{b, m, "claude", "bench"}
		return func() *exec.Cmd { return a.prepare(a.payload(event, bash("ls", "prompt", "hello"))).Cmd }
	}
	for _, c := range []struct {
		name    string
		command func() *exec.Cmd
	}{
		{"true", func() *exec.Cmd { return exec.Command("true") }},
		{"version", func() *exec.Cmd { return m.Command(b.Context(), "version") }},
		{"down", call(down, "PreToolUse")},
		{"prompt", call(m, "UserPromptSubmit")},
		{"tool", call(m, "PostToolUse")},
	} {
		b.Run(c.name, func(b *testing.B) {
			var took []time.Duration
			var cpu time.Duration
			for b.Loop() {
				cmd, began := c.command(), time.Now()
				must(b, cmd.Run())
				took = append(took, time.Since(began))
				cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			}
			slices.Sort(took)
			b.ReportMetric(cpu.Seconds()*1000/float64(len(took)), "cpu-ms")
			b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(took[len(took)*95/100].Seconds()*1000, "p95-ms")
		})
	}
}
