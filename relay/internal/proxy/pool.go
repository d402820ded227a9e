package proxy

import (
	"slices"
	"sync"
	"time"
)

// Idle connections take streams of the tunnel, so few are kept, and briefly.
const (
	maxIdle     = 48
	idleTimeout = 5 * time.Second
)

// pool has the idle connections of one backend. The zero value is ready to use.
type pool struct {
	mu      sync.Mutex
	idle    []*conn // the most recently used is last
	sweeper *time.Timer
}

func (p *pool) take() *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	c := p.idle[last]
	p.idle = slices.Delete(p.idle, last, last+1)
	return c
}

func (p *pool) put(c *conn) {
	p.mu.Lock()
	full := len(p.idle) >= maxIdle
	if !full {
		c.swept, p.idle = false, append(p.idle, c)
	}
	if p.sweeper == nil {
		p.sweeper = time.AfterFunc(idleTimeout, p.sweep)
	}
	p.mu.Unlock()
	if full {
		_ = c.Close()
	}
}

// sweep closes the connections that have been idle since the last sweep.
func (p *pool) sweep() {
	p.closeIf(func(c *conn) (old bool) {
		old, c.swept = c.swept, true
		return old
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) > 0 {
		p.sweeper.Reset(idleTimeout)
	} else {
		p.sweeper = nil
	}
}

func (p *pool) closeAll() { p.closeIf(func(*conn) bool { return true }) }

func (p *pool) closeIf(unwanted func(*conn) bool) {
	var closing []*conn
	p.mu.Lock()
	p.idle = slices.DeleteFunc(p.idle, func(c *conn) bool {
		if !unwanted(c) {
			return false
		}
		closing = append(closing, c)
		return true
	})
	p.mu.Unlock()
	for _, c := range closing {
		_ = c.Close()
	}
}
