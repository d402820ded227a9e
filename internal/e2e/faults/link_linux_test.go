package faults

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// link is a TCP proxy on loopback whose connections can be broken.
type link struct {
	net.Listener

	down atomic.Bool // new connections are closed at once

	mu   sync.Mutex
	live map[*crossing]bool
}

// crossing is one connection. near is towards whoever dialled, and far towards the relay.
type crossing struct {
	near, far net.Conn
	silent    atomic.Bool // it passes nothing on, not even its end
}

// A breakage says which ends are told. The others hear nothing more, as when a cable is pulled.
type breakage struct{ tellNear, tellFar bool }

var (
	cut          = breakage{true, true}
	relayUntold  = breakage{tellNear: true}
	callerUntold = breakage{tellFar: true}
	bothUntold   = breakage{}
)

func newLink(t *testing.T) *link {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l := &link{Listener: ln, live: map[*crossing]bool{}}
	t.Cleanup(func() { _ = ln.Close() })
	return l
}

func (l *link) leadTo(address string) {
	go func() {
		for {
			near, err := l.Accept()
			if err != nil {
				return
			}
			if l.down.Load() {
				_ = near.Close()
			} else if far, err := net.Dial("tcp", address); err == nil {
				go l.carry(&crossing{near: near, far: far})
			} else {
				_ = near.Close()
			}
		}
	}()
}

func (l *link) carry(c *crossing) {
	l.mu.Lock()
	l.live[c] = true
	l.mu.Unlock()
	var ways sync.WaitGroup
	ways.Go(func() { c.copy(c.near, c.far) })
	ways.Go(func() { c.copy(c.far, c.near) })
	ways.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.live, c)
}

func (c *crossing) copy(to, from net.Conn) {
	defer from.Close()
	buf := make([]byte, 16<<10)
	for {
		n, err := from.Read(buf)
		if !c.silent.Load() {
			_, _ = to.Write(buf[:n]) // the other way's read reports it
		}
		if err != nil {
			break
		}
	}
	if !c.silent.Load() {
		_ = to.Close()
	}
}

// sever breaks every connection that is open. Later ones work.
func (l *link) sever(b breakage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for c := range l.live {
		if c.silent.Swap(true) {
			continue // its ends must find out for themselves
		}
		if b.tellNear {
			_ = c.near.Close()
		}
		if b.tellFar {
			_ = c.far.Close()
		}
	}
}
