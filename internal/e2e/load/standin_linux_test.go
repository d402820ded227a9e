package load

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/coder/websocket"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/httpx"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
	"github.com/tailgate-dev/tailgate/internal/tunnel"
	"github.com/tailgate-dev/tailgate/internal/wire"
)

// snapshot is large, since a relay must not keep room for the most that a viewer was ever sent.
var snapshot = []byte(`{"jsonrpc":"2.0","id":1,"result":{"messages":["` + strings.Repeat("x", 48<<10) + `"]}}`)

// standIn is a desktop with a real token and a real tunnel, and one session
// with no agent or database behind it.
type standIn struct {
	api.Joined
	session string
	items   chan api.FeedItem

	mu      sync.Mutex
	viewers []*websocket.Conn
}

// connectStandIn returns a desktop that serves until ctx ends.
func connectStandIn(ctx context.Context, serving *sync.WaitGroup, desk, nobody rig.Client) (*standIn, error) {
	var invite api.Invite
	if err := desk.Do("POST /v1/invites", nil, &invite); err != nil {
		return nil, err
	}
	d := &standIn{items: make(chan api.FeedItem, 3)}
	if err := nobody.Do("POST /v1/join", api.JoinRequest{Secret: invite.Secret, Identity: rand.Text() + rand.Text()}, &d.Joined); err != nil {
		return nil, err
	}
	streams, err := tunnel.Dial(ctx, &http.Client{Transport: d}, nobody.URL+"/v1/tunnel")
	if err != nil {
		return nil, err
	}
	d.session = api.OwnedID(d.HostID, "one")
	d.items <- api.FeedItem{Catalog: &api.Catalog{Agents: []api.Agent{{ID: d.session, Name: "one"}}, Projects: []api.Project{{ID: d.session, Name: "one"}}}}
	d.retitle(0)
	d.items <- api.FeedItem{Synced: true}
	mux := http.NewServeMux()
	mux.HandleFunc(api.FeedPath, d.serveFeed)
	mux.HandleFunc(api.RPCPath, d.serveViewer)
	serving.Go(func() { _ = httpx.Serve(ctx, streams, mux, slog.New(slog.DiscardHandler)) })
	return d, nil
}

func (d *standIn) RoundTrip(req *http.Request) (*http.Response, error) {
	req.Header.Set("Authorization", "Bearer "+d.Token)
	return (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
}

func (d *standIn) serveFeed(w http.ResponseWriter, r *http.Request) {
	for httpx.Flush(w, nil) == nil {
		select {
		case item := <-d.items:
			_ = json.NewEncoder(w).Encode(item) // Flush reports it
		case <-r.Context().Done():
			return
		}
	}
}

// serveViewer takes the first message for a session.resume.
func (d *standIn) serveViewer(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{wire.Protocol}})
	if err != nil {
		return
	}
	defer conn.CloseNow()
	if _, _, err := conn.Read(r.Context()); err != nil {
		return
	}
	d.mu.Lock()
	d.viewers = append(d.viewers, conn)
	d.mu.Unlock()
	if conn.Write(r.Context(), websocket.MessageText, snapshot) == nil {
		_, _, _ = conn.Read(r.Context()) // until the viewer leaves
	}
}

// emit sends a word of a reply to each viewer. One that it does not reach complains.
func (d *standIn) emit(seq int) {
	event, _ := wire.Marshal(wire.Event{
		Type: wire.MessageDelta, SessionID: d.session, ReplayEpoch: rand.Text(), Seq: int64(seq),
		AuthorityEpoch: 1, Generation: 1, AdmissionID: rand.Text(), Payload: wire.Delta{Text: "word "},
	})
	frame := fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"event","params":%s}`, event)
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, viewer := range d.viewers {
		_ = viewer.Write(context.Background(), websocket.MessageText, frame)
	}
}

// retitle changes the session's card in the directory.
func (d *standIn) retitle(seq int) {
	d.items <- api.FeedItem{Session: &api.Session{ID: d.session, Title: strconv.Itoa(seq)}}
}
