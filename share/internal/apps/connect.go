package apps

import (
	"context"
	"net"
	"net/http"
	"slices"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/folder"
	"github.com/tailgate-dev/tailgate/internal/httpx"
	"github.com/tailgate-dev/tailgate/internal/tunnel"
)

// RelayRoutes returns what a relay may ask about apps.
func (s *Shelf) RelayRoutes() []httpx.Route {
	isRelay := func(c api.Caller) bool { return c.Kind == api.Relay }
	return []httpx.Route{
		{Pattern: "GET " + api.AppsPath + "{name}/connect", Allow: isRelay, Handle: s.serveConnect},
		{Pattern: "GET " + api.AppsPath + "{name}/ui", Allow: isRelay, Handle: s.serveUI},
		{Pattern: "POST " + api.AppsPath + "{name}/calls", Allow: api.Known, Handle: s.serveCall},
	}
}

func (s *Shelf) serveConnect(w http.ResponseWriter, r *http.Request, _ api.Caller) error {
	backend, err := s.Connect(r.Context(), r.PathValue("name"), r.URL.Query().Get("to"))
	if err != nil {
		return err
	}
	tunnel.Splice(w, r, backend)
	return nil
}

// Connect returns a connection that takes HTTP for one of an app's backends.
// It is closed when the app is removed, or led somewhere else.
func (s *Shelf) Connect(ctx context.Context, name, origin string) (conn net.Conn, err error) {
	a, err := s.get(name)
	switch {
	case err != nil:
	case !slices.ContainsFunc(a.backends, func(b api.AppBackend) bool { return b.Origin == origin }):
		err = api.Forbidden.Errorf("The app does not lead there.")
	case origin == "":
		conn, err = a.own.Open(ctx)
	default:
		conn, err = a.pacer.dial(ctx, origin)
	}
	if err != nil {
		return nil, err
	}
	return mortalConn{conn, context.AfterFunc(a.life, func() { _ = conn.Close() })}, nil
}

type mortalConn struct {
	net.Conn
	unwatch func() bool
}

func (c mortalConn) Close() error {
	c.unwatch()
	return c.Conn.Close()
}

// serveOwn starts the server of a folder or a mini-app, which is on no network.
func (s *Shelf) serveOwn(a *app) {
	var handler http.Handler
	switch a.kind {
	case api.FolderApp:
		handler = folder.Server{Dir: a.dir, Except: string(s.cfg.Home)}
	case api.MiniApp:
		handler = s.miniHandler(a.name)
	default:
		return
	}
	link, streams := tunnel.Pipe()
	a.own = link
	s.serving.Go(func() {
		defer link.Close()
		_ = httpx.Serve(a.life, streams, handler, s.cfg.Log) // a pipe does not fail
	})
}
