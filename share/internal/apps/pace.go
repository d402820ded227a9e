package apps

import (
	"context"
	"net"
	"sync"
	"time"
)

// A browser makes six connections to a server, and small servers count on it:
// Python's lets five wait to be accepted, and loses the rest for many seconds.
// Over HTTP/2 one page asks for a hundred things at once, so new connections
// take turns. A turn ends with the first byte of an answer, or else after maxTurn.
const (
	maxNewConns = 5
	maxTurn     = 50 * time.Millisecond
)

// pacer has an item for each turn that is being taken.
type pacer chan struct{}

func (p pacer) dial(ctx context.Context, origin string) (net.Conn, error) {
	select {
	case p <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	endTurn := sync.OnceFunc(func() { <-p })
	time.AfterFunc(maxTurn, endTurn)
	conn, err := dialServer(ctx, origin)
	if err != nil {
		endTurn()
		return nil, err
	}
	return pacedConn{conn, endTurn}, nil
}

type pacedConn struct {
	net.Conn
	endTurn func()
}

func (c pacedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.endTurn()
	return n, err
}
