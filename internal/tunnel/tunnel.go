// Package tunnel joins a desktop to its relay. The relay opens streams and the
// desktop accepts them, as a net.Listener, and serves HTTP on them.
package tunnel

import (
	"context"
	"net"
)

// Link is the relay's end of a tunnel.
type Link interface {
	// Open starts a stream to the desktop.
	Open(ctx context.Context) (net.Conn, error)
	// Answers reports whether the desktop is still there.
	Answers(ctx context.Context) bool
	// Close ends the tunnel.
	Close() error
}
