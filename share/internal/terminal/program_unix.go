//go:build unix

package terminal

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/tailgate-dev/tailgate/internal/api"
)

// hangUpGrace is how long a program gets to exit before it is killed.
const hangUpGrace = 2 * time.Second

// program is a process that leads a session on a pseudo-terminal.
type program struct {
	tty *os.File // the master's side
	cmd *exec.Cmd
}

func startProgram(req api.TerminalRequest, size size) (*program, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer master.Close()
	defer slave.Close()
	// The library's file blocks, so it has no deadlines. A copy is taken that has.
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	p := &program{tty: os.NewFile(uintptr(fd), master.Name()), cmd: exec.Command(req.Path)} //nolint:noctx // wait ends it, and more gently.
	p.cmd.Args, p.cmd.Dir, p.cmd.Env = req.Command, req.Dir, req.Env
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = slave, slave, slave
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	p.resize(size)
	eraseWholeCharacters(slave)
	// A program inherits the signals that we ignore, as under nohup, but not those that we catch.
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGTTIN} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
			defer signal.Ignore(sig)
		}
	}
	if err := p.cmd.Start(); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// resize fails only once the terminal is closed, when its size no longer matters.
func (p *program) resize(to size) {
	if raw, err := p.tty.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(to.cols), Row: uint16(to.rows)}) //nolint:gosec // fit bounds them.
		})
	}
}

// resume stands in for the fg of the shell that is not there. If the program
// is itself a shell, its jobs have other groups, and stay suspended.
func (p *program) resume() { _ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGCONT) }

// wait returns the exit code as a shell would give it. It hangs up when ctx ends.
func (p *program) wait(ctx context.Context) int {
	exited := make(chan struct{})
	defer close(exited)
	defer context.AfterFunc(ctx, func() {
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGHUP) // it fails if nobody is left
		select {
		case <-exited:
		case <-time.After(hangUpGrace):
			_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
		}
	})()
	_ = p.cmd.Wait() // the state says how
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *program) close() { _ = p.tty.Close() }
