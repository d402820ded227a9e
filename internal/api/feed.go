package api

// A desktop serves HTTP to its relay over the tunnel. Requests that the relay
// forwards keep their method and body, and carry the caller in CallerHeader.
// The relay's own request is the feed.
const (
	// CallerHeader holds a Caller as JSON.
	CallerHeader = "Tailgate-Caller"
	// RPCPath serves the session wire.
	RPCPath = "/rpc"
	// FeedPath streams a FeedItem a line, for as long as the tunnel lasts.
	FeedPath = "/feed"
)

// FeedItem is one change to a desktop's part of the directory; one field is
// set. A feed starts with the catalog and every session, then Synced, which
// means that the desktop has no other session. Changes follow.
type FeedItem struct {
	Catalog *Catalog `json:"catalog,omitempty"`
	Session *Session `json:"session,omitempty"`
	Removed string   `json:"removed,omitempty"` // a session's id
	Synced  bool     `json:"synced,omitempty"`
}
