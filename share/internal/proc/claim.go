package proc

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// claimGrace is how long a claimed child has between SIGTERM and SIGKILL.
	claimGrace    = 3 * time.Second
	claimSuffix   = ".claim"
	claimVariable = "TAILGATE_CLAIM"
)

// identity tells a process from a later one that has its pid.
type identity struct {
	PID     int    `json:"pid"`
	Started string `json:"started"`
}

// errGone is the only proof that a process has ended.
var errGone = errors.New("no such process")

func identify(pid int) identity {
	started, _ := startTime(pid) // without one it is never signalled
	return identity{pid, started}
}

// alive and dead are both false when it cannot be told.
func (id identity) alive() bool {
	started, err := startTime(id.PID)
	return err == nil && started == id.Started
}

func (id identity) dead() bool {
	started, err := startTime(id.PID)
	return errors.Is(err, errGone) || err == nil && id.Started != "" && started != id.Started
}

// claim records on disk whose child a process is. A marker alone would not do:
// Chromium writes over its own environment.
type claim struct {
	Owner identity `json:"owner"`
	Child identity `json:"child,omitzero"`
	path  string
}

// marker leads to what has left the child's process group, and to a child that was not yet recorded.
func (c claim) marker() string {
	return claimVariable + "=" + strings.TrimSuffix(filepath.Base(c.path), claimSuffix)
}

func (c claim) save() error {
	content, err := json.Marshal(c)
	if err == nil {
		err = os.WriteFile(c.path+".new", content, 0o600)
	}
	if err != nil {
		return fmt.Errorf("claiming a process: %w", err)
	}
	return os.Rename(c.path+".new", c.path)
}

// release ends the child and all that it started. It looks before each signal, so a reused pid gets none.
func (c claim) release() {
	for _, signal := range []func(*os.Process){terminateGroup, killGroup} {
		if !c.Child.alive() {
			break
		}
		if child, err := os.FindProcess(c.Child.PID); err == nil {
			signal(child)
			_ = child.Release()
		}
		for deadline := time.Now().Add(claimGrace); c.Child.alive() && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
	}
	Sweep(c.marker())
	_ = os.Remove(c.path) // if it stays, a later Reap finds nothing to end
}

// Claim says how to run a child that must not outlive us, even if we are killed.
type Claim struct {
	// Dir holds the claims, for Reap.
	Dir string
	// SidePipes gives the child Stdin and Stdout as its descriptors 3 and 4.
	SidePipes bool
}

// Claimed is a child that runs under a claim.
type Claimed struct {
	*Process
	claim claim
}

// Start is the package's Start, with the claim written first.
func (c Claim) Start(command []string, dir string, env []string) (*Claimed, error) {
	record := claim{Owner: identify(os.Getpid()), path: filepath.Join(c.Dir, rand.Text()+claimSuffix)}
	if err := record.save(); err != nil {
		return nil, err
	}
	p, err := start(command, dir, append(slices.Clip(env), record.marker()), func(cmd *exec.Cmd) error {
		if c.SidePipes {
			cmd.ExtraFiles, cmd.Stdin, cmd.Stdout = []*os.File{cmd.Stdin.(*os.File), cmd.Stdout.(*os.File)}, nil, nil
		}
		err := cmd.Start()
		if err == nil {
			record.Child = identify(cmd.Process.Pid) // before anything waits for it, so the pid is still its own
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, os.Remove(record.path))
	}
	child := &Claimed{p, record}
	if err := record.save(); err != nil {
		child.Stop()
		return nil, err
	}
	return child, nil
}

// Stop returns once the child and all that it started are gone. It may be called again.
func (c *Claimed) Stop() {
	c.claim.release()
	c.Process.Stop()
}

// Reap ends the children in dir's claims whose owner is provably dead.
func Reap(dir string) {
	entries, _ := os.ReadDir(dir) // no folder, no claims
	for _, entry := range entries {
		c := claim{path: filepath.Join(dir, entry.Name())}
		content, err := os.ReadFile(c.path)
		if err == nil && strings.HasSuffix(c.path, claimSuffix) && json.Unmarshal(content, &c) == nil && c.Owner.dead() {
			c.release()
		}
	}
}
