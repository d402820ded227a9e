//go:build unix

package proc

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/testkit"
)

// shell starts a script with a marker of its own, and waits for its first line.
func shell(t *testing.T, script string) (p *Process, marker string) {
	t.Helper()
	marker = "PROC_TEST=" + rand.Text()
	p, err := Start([]string{"sh", "-c", script}, t.TempDir(), []string{marker, "PATH=" + os.Getenv("PATH")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		p.Stop()
		Sweep(marker)
	})
	if _, err := bufio.NewReader(p.Stdout).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return p, marker
}

func TestStopUsesNoMoreForceThanItNeeds(t *testing.T) {
	t.Parallel()
	for want, script := range map[string]string{
		"exit status 0":      "echo; exec cat",
		"signal: terminated": "echo; exec sleep 600",
		"signal: killed":     "trap '' TERM; echo; exec sleep 600",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			p, _ := shell(t, script)
			p.Stop()
			if status, _ := p.Exit(); status != want {
				t.Errorf("it ended with %q", status)
			}
		})
	}
}

func TestChildrenGoWithTheirParent(t *testing.T) {
	t.Parallel()
	_, marker := shell(t, "sleep 600 & echo")
	testkit.Eventually(t, "the sleep to end", func() bool { return len(marked(marker)) == 0 })
}

func TestOutputOutlivesTheChild(t *testing.T) {
	t.Parallel()
	p, _ := shell(t, "echo; read go; echo last words; printf '%09000d why' 0 >&2; exit 3")
	_ = p.Stdin.Close()
	<-p.exited
	if said, err := io.ReadAll(p.Stdout); string(said) != "last words\n" {
		t.Errorf("read %q, %v", said, err)
	}
	if status, stderr := p.Exit(); status != "exit status 3" || len(stderr) != stderrKept || !strings.HasSuffix(stderr, " why") {
		t.Errorf("it ended with %q and %d bytes of standard error", status, len(stderr))
	}
}

func TestDetachedChild(t *testing.T) {
	t.Parallel()
	// With job control, bash gives the child a group of its own. It keeps the pipe open.
	p, marker := shell(t, `exec bash -c 'set -m; (trap "" TERM; echo; exec sleep 600) & read go'`)
	_, bystander := shell(t, "echo; exec cat")
	_ = p.Stdin.Close()
	if _, err := io.ReadAll(p.Stdout); !os.IsTimeout(err) {
		t.Errorf("reading ended with %v, want it cut short while the pipe is held", err)
	}
	testkit.Eventually(t, "the sleep alone to be left", func() bool { return len(marked(marker)) == 1 })

	Sweep(marker)
	if left, spared := marked(marker), marked(bystander); len(left) > 0 || len(spared) != 1 {
		t.Errorf("the sweep left %v of ours and %v of another's, want none and one", left, spared)
	}
}

func TestMissingProgram(t *testing.T) {
	if _, err := Start([]string{"./missing"}, t.TempDir(), nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want a missing file", err)
	}
}
