// Package proxy carries a request that has been let in to an app's backend,
// which is made to feel that a browser on its own computer is calling.
package proxy

import (
	"context"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/httpx"
)

// OriginHeader tells a backend the origin at which its caller sees it.
const OriginHeader = "X-Tailgate-Origin"

// hostWide are the headers of an answer that would act on every app of the relay's host name.
var hostWide = []string{"Alt-Svc", "Clear-Site-Data", "Strict-Transport-Security"}

// Backend is one of the servers behind an app.
type Backend struct {
	origin    *url.URL
	siblings  []*url.URL // all the app's servers, this one included
	jar       Jar
	transport *transport
	log       *log.Logger
}

// Backends returns one Backend for each of a card's. dial is given its origin.
func Backends(card api.AppCard, jar Jar, dial func(origin string) Dial, errorLog *log.Logger) []*Backend {
	backends, servers := make([]*Backend, len(card.Backends)), []*url.URL{}
	for i, b := range card.Backends {
		origin, err := url.Parse(b.Origin)
		if err != nil || b.Origin == "" {
			origin = &url.URL{Scheme: "http", Host: "localhost"}
		}
		servers = append(servers, origin)
		backends[i] = &Backend{origin: origin, jar: jar, transport: newTransport(dial(b.Origin)), log: errorLog}
	}
	for _, b := range backends {
		b.siblings = servers
	}
	return backends
}

// Close closes the connections that are not in use.
func (b *Backend) Close() {
	b.transport.closeIdle(0)
	b.transport.general.CloseIdleConnections()
}

// Visit is what the gate has found out about a request.
type Visit struct {
	// Origin is the app's, as the caller sees it.
	Origin string
	Person string
	// Answered may change the header of the answer, or refuse it.
	Answered func(*http.Response) error
}

// Serve streams a request and its answer. After an error, nothing has been written.
func (b *Backend) Serve(w http.ResponseWriter, r *http.Request, v Visit) (failure error) {
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/2 always is
	}
	ctx, unwatch := r.Context(), func() bool { return false }
	defer func() { unwatch() }()
	proxy := httputil.ReverseProxy{
		Transport: b.transport,
		Rewrite:   func(p *httputil.ProxyRequest) { b.rewrite(p, v) },
		ModifyResponse: func(resp *http.Response) error {
			if resp.StatusCode == http.StatusSwitchingProtocols {
				// The proxy would not notice the end while it waits on a client that has stopped reading.
				unwatch = context.AfterFunc(ctx, func() { _ = httpx.Conn(r).Close() })
			}
			b.tidy(resp, r, v)
			return v.Answered(resp)
		},
		ErrorHandler:  func(_ http.ResponseWriter, _ *http.Request, err error) { failure = err },
		FlushInterval: 50 * time.Millisecond,
		BufferPool:    &buffers,
		ErrorLog:      b.log,
	}
	w.Header()["Content-Type"] = nil // one that the app left out is not guessed
	proxy.ServeHTTP(w, r)
	return failure
}

func (b *Backend) rewrite(p *httputil.ProxyRequest, v Visit) {
	out, own := p.Out, b.origin.Scheme+"://"+b.origin.Host
	// The desktop adds TLS where the backend has it. The query is left as it came, semicolons and all.
	out.URL.Scheme, out.URL.Host, out.URL.RawQuery = "http", "backend", p.In.URL.RawQuery
	out.Host, out.Trailer = b.origin.Host, nil

	for name := range out.Header {
		if speaksForUs(name) {
			delete(out.Header, name)
		}
	}
	b.jar.admit(out.Header)
	if out.Header["Origin"] != nil {
		out.Header["Origin"] = []string{own}
	}
	if page, ok := strings.CutPrefix(out.Header.Get("Referer"), v.Origin+"/"); ok {
		out.Header["Referer"] = []string{own + "/" + page}
	}
	// An app may compare Origin with either Host or these, so all tell one story.
	values := []string{b.origin.Host, b.origin.Scheme, v.Origin, v.Person, "1"}
	for i, name := range [...]string{"X-Forwarded-Host", "X-Forwarded-Proto", OriginHeader, api.PersonHeader, api.HopHeader} {
		out.Header[name] = values[i : i+1 : i+1]
	}
}

// speaksForUs reports whether an app could take a caller's header for the word
// of a proxy. Many servers read _ as -.
func speaksForUs(name string) bool {
	name = strings.ReplaceAll(name, "_", "-")
	for _, prefix := range [...]string{"X-Handler-", "Tailgate-", "X-Tailgate-", "Tailscale-", "X-Forwarded-", "X-Real-Ip"} {
		if len(name) >= len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			return true
		}
	}
	return false
}

func (b *Backend) tidy(resp *http.Response, sent *http.Request, v Visit) {
	for _, name := range hostWide {
		delete(resp.Header, name)
	}
	b.jar.confine(resp.Header, sent)
	for _, name := range [...]string{"Location", "Content-Location"} {
		if resp.Header[name] == nil {
			continue
		}
		if to, err := url.Parse(resp.Header.Get(name)); err == nil && slices.ContainsFunc(b.siblings, func(s *url.URL) bool { return sameServer(s, to) }) {
			to.Scheme, to.Host, _ = strings.Cut(v.Origin, "://")
			resp.Header.Set(name, to.String())
		}
	}
}

// sameServer takes all the names of a computer's own address to be one.
func sameServer(server, to *url.URL) bool {
	local := func(host string) bool {
		ip := net.ParseIP(host)
		return strings.EqualFold(host, "localhost") || ip.IsLoopback() || ip.IsUnspecified()
	}
	return server.Port() == to.Port() && (strings.EqualFold(server.Hostname(), to.Hostname()) || local(server.Hostname()) && local(to.Hostname()))
}

const bufferSize = 64 << 10

var buffers bufferPool

type bufferPool struct{ pool sync.Pool }

func (p *bufferPool) Get() []byte {
	if buf, ok := p.pool.Get().(*[bufferSize]byte); ok {
		return buf[:]
	}
	return make([]byte, bufferSize)
}

func (p *bufferPool) Put(buf []byte) { p.pool.Put((*[bufferSize]byte)(buf)) }
