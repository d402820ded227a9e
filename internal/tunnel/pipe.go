package tunnel

import (
	"context"
	"net"
	"sync"
)

// Pipe returns the two ends of a tunnel within one process.
func Pipe() (Link, net.Listener) {
	p := &pipe{streams: make(chan net.Conn), closed: make(chan struct{})}
	return p, p
}

type pipe struct {
	streams chan net.Conn
	closed  chan struct{}
	once    sync.Once
}

func (p *pipe) Open(ctx context.Context) (net.Conn, error) {
	near, far := newPipeEnds()
	select {
	case p.streams <- far:
		return near, nil
	case <-p.closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *pipe) Answers(context.Context) bool { return true }

func (p *pipe) Accept() (net.Conn, error) {
	select {
	case conn := <-p.streams:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipe) Close() error {
	p.once.Do(func() { close(p.closed) })
	return nil
}

func (p *pipe) Addr() net.Addr { return &net.UnixAddr{Net: "pipe", Name: "tunnel"} }

// pipeEnd is one end of a stream within the process.
type pipeEnd struct {
	net.Conn
	handed     chan net.Conn // see Splice
	closed     chan struct{} // once either end is
	markClosed func()
}

func newPipeEnds() (near, far *pipeEnd) {
	a, b := net.Pipe()
	handed, closed := make(chan net.Conn), make(chan struct{})
	markClosed := sync.OnceFunc(func() { close(closed) })
	return &pipeEnd{a, handed, closed, markClosed}, &pipeEnd{b, handed, closed, markClosed}
}

func (e *pipeEnd) Close() error {
	e.markClosed()
	return e.Conn.Close()
}
