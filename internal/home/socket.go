package home

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

const (
	socketName = "tailgate.sock"
	// pointerName records where the socket is, when its path in the home would be too long.
	pointerName   = "tailgate.sock.path"
	maxSocketPath = 100
)

// Listen opens the command line's socket, replacing a stale one. Only the
// holder of the lock can tell that it is stale.
func (l *Lock) Listen(ctx context.Context) (net.Listener, error) {
	l.dir.removeSocket()
	path := l.dir.Path(socketName)
	if len(path) > maxSocketPath {
		short, err := os.MkdirTemp(shortBase(), "tailgate-")
		if err != nil {
			return nil, fmt.Errorf("making a folder for the socket: %w; set TAILGATE_HOME to a shorter path", err)
		}
		path = filepath.Join(short, socketName)
		if err := os.WriteFile(l.dir.Path(pointerName), []byte(path), 0o600); err != nil {
			return nil, l.dir.Unwritable(err)
		}
	}
	// Until the Chmod, the folder's own mode keeps others out.
	ln, err := new(net.ListenConfig).Listen(ctx, "unix", path)
	if err != nil {
		return nil, l.dir.Unwritable(err)
	}
	if err := os.Chmod(path, 0o600); err != nil {
		_ = ln.Close()
		return nil, l.dir.Unwritable(err)
	}
	return ln, nil
}

func shortBase() string {
	for _, dir := range []string{os.Getenv("XDG_RUNTIME_DIR"), os.TempDir()} {
		if info, err := os.Stat(dir); err == nil && info.IsDir() && len(dir) <= maxSocketPath/2 {
			return dir
		}
	}
	return "/tmp"
}

// Dial connects to the socket of the process that runs from this home.
func (d Dir) Dial(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", d.socketPath())
}

func (d Dir) socketPath() string {
	// After a reboot, another user could make a folder of the recorded name.
	if path, err := os.ReadFile(d.Path(pointerName)); err == nil && isOurs(filepath.Dir(string(path))) {
		return string(path)
	}
	return d.Path(socketName)
}

// removeSocket ignores failures: what it leaves makes Listen fail with the cause.
func (d Dir) removeSocket() {
	path := d.socketPath()
	_ = os.Remove(path)
	if path != d.Path(socketName) {
		_ = os.Remove(filepath.Dir(path))
	}
	_ = os.Remove(d.Path(pointerName))
}
