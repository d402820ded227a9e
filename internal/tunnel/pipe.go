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
	near, far := net.Pipe()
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
