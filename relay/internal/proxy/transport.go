package proxy

import (
	"bufio"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// answerTimeout is long, because a long poll or a first compilation is.
	answerTimeout = 5 * time.Minute
	maxHeader     = 256 << 10
	// Idle connections take streams of the tunnel, so few are kept, and briefly.
	maxIdle     = 48
	idleTimeout = 10 * time.Second
	// maxInterim is how many 1xx answers may come before the real one.
	maxInterim = 8
)

// Dial makes a connection to one backend.
type Dial func(context.Context) (net.Conn, error)

// transport sends plain reads, which are nearly all of an app's traffic, from
// the caller's own goroutine. net/http's transport hands each request to one
// goroutine and takes its answer from another, which costs about as much as
// all the rest of proxying. It still carries whatever has a body, upgrades or
// cannot be repeated, since it notices a connection that ends while idle.
type transport struct {
	dial    Dial
	general *http.Transport

	mu      sync.Mutex
	idle    []*conn // the most recently used is last
	sweeper *time.Timer
}

func newTransport(dial Dial) *transport {
	return &transport{dial: dial, general: &http.Transport{
		DialContext:            func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		DisableCompression:     true,
		MaxIdleConnsPerHost:    maxIdle / 3,
		IdleConnTimeout:        time.Second, // under any server's own, so that no request crosses its hanging up
		ResponseHeaderTimeout:  answerTimeout,
		MaxResponseHeaderBytes: maxHeader,
	}}
}

type conn struct {
	net.Conn
	limited   io.LimitedReader
	r         *bufio.Reader
	w         *bufio.Writer
	idleSince time.Time
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet && req.Method != http.MethodHead || req.Body != nil || req.Header["Upgrade"] != nil {
		return t.general.RoundTrip(req)
	}
	if c := t.takeIdle(); c != nil {
		resp, err := t.exchange(c, req)
		// Silence means that the server had hung up, as it may have on the others.
		if silent := c.limited.N == maxHeader; err == nil || !silent || req.Context().Err() != nil || errors.Is(err, errNoAnswer) {
			return resp, err
		}
		t.closeIdle(0)
	}
	fresh, err := t.dial(req.Context())
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: fresh, limited: io.LimitedReader{R: fresh}, w: bufio.NewWriter(fresh)}
	c.r = bufio.NewReader(&c.limited)
	return t.exchange(c, req)
}

var errNoAnswer = errors.New("the server did not answer in time")

func (t *transport) exchange(c *conn, req *http.Request) (*http.Response, error) {
	unwatch := context.AfterFunc(req.Context(), func() { _ = c.Close() })
	resp, err := c.exchange(req)
	if err != nil {
		unwatch()
		_ = c.Close()
		return nil, err
	}
	resp.Body = &body{Reader: resp.Body, ended: resp.Body == http.NoBody, release: func(ended bool) {
		// Bytes beyond the answer would be taken for the next caller's.
		if unwatch() && ended && !resp.Close && c.r.Buffered() == 0 {
			t.putIdle(c)
		} else {
			_ = c.Close()
		}
	}}
	return resp, nil
}

func (c *conn) exchange(req *http.Request) (*http.Response, error) {
	c.limited.N = maxHeader
	deadline := time.Now().Add(answerTimeout)
	if err := errors.Join(c.SetReadDeadline(deadline), req.Write(c.w), c.w.Flush()); err != nil {
		return nil, err
	}
	for range maxInterim {
		resp, err := http.ReadResponse(c.r, req)
		switch {
		case err != nil && time.Now().After(deadline):
			return nil, errNoAnswer
		case err != nil:
			return nil, err
		case resp.StatusCode >= http.StatusOK:
			c.limited.N = math.MaxInt64
			_ = c.SetReadDeadline(time.Time{}) // on a closed connection the next read fails too
			return resp, nil
		}
	}
	return nil, errors.New("the server sent only interim answers")
}

// body gives its connection back when it is closed. Unlike net/http's own, it does not read to the end first.
type body struct {
	io.Reader
	ended   bool
	release func(ended bool)
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	b.ended = b.ended || errors.Is(err, io.EOF)
	return n, err
}

func (b *body) Close() error {
	if b.release != nil {
		b.release(b.ended)
		b.release = nil
	}
	return nil
}

func (t *transport) takeIdle() *conn {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := len(t.idle) - 1
	if last < 0 {
		return nil
	}
	c := t.idle[last]
	t.idle = slices.Delete(t.idle, last, last+1)
	return c
}

func (t *transport) putIdle(c *conn) {
	c.idleSince = time.Now()
	t.mu.Lock()
	full := len(t.idle) >= maxIdle
	if !full {
		t.idle = append(t.idle, c)
	}
	if t.sweeper == nil {
		t.sweeper = time.AfterFunc(idleTimeout, t.sweep)
	}
	t.mu.Unlock()
	if full {
		_ = c.Close()
	}
}

func (t *transport) sweep() {
	t.closeIdle(idleTimeout / 2)
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.idle) > 0 {
		t.sweeper.Reset(idleTimeout / 2)
	} else {
		t.sweeper = nil
	}
}

// closeIdle closes the connections that have been idle for at least age.
func (t *transport) closeIdle(age time.Duration) {
	t.mu.Lock()
	old := 0
	for old < len(t.idle) && time.Since(t.idle[old].idleSince) >= age {
		old++
	}
	closing := slices.Clone(t.idle[:old])
	t.idle = slices.Delete(t.idle, 0, old)
	t.mu.Unlock()
	for _, c := range closing {
		_ = c.Close()
	}
}
