package relay

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/tunnel"
)

const (
	// desktopURL is the base of requests through a tunnel, which leads to one place only.
	desktopURL    = "http://desktop"
	answerTimeout = 30 * time.Second
	maxFeedLine   = 1 << 20
)

// desktop is a connected desktop.
type desktop struct {
	transport *http.Transport
	connected context.Context
}

// desktops are the connected desktops, by host id.
type desktops struct {
	mu   sync.RWMutex
	byID map[string]*desktop
}

func (ds *desktops) get(id string) (*desktop, bool) {
	ds.mu.RLock()
	defer ds.mu.RUnlock()
	d, ok := ds.byID[id]
	return d, ok
}

func (ds *desktops) add(id string, d *desktop) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if ds.byID == nil {
		ds.byID = map[string]*desktop{}
	}
	ds.byID[id] = d
}

func (ds *desktops) remove(id string) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	delete(ds.byID, id)
}

// Attach serves the desktop at the other end of link, until ctx or the link
// ends. It calls listed once all that the desktop shares is in the directory.
func (r *Relay) Attach(ctx context.Context, id, name string, link tunnel.Link, listed func()) error {
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	defer link.Close()
	d := &desktop{connected: ctx, transport: &http.Transport{
		DialContext:            func(ctx context.Context, _, _ string) (net.Conn, error) { return link.Open(ctx) },
		DisableCompression:     true,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        30 * time.Second,
		ResponseHeaderTimeout:  answerTimeout,
		MaxResponseHeaderBytes: 64 << 10,
	}}
	defer d.transport.CloseIdleConnections()
	r.desktops.add(id, d)
	defer r.desktops.remove(id)

	publisher := r.directory.Publish(id, name)
	defer publisher.Close()
	return d.follow(ctx, func(item api.FeedItem) error {
		err := publisher.Apply(item)
		if item.Synced {
			listed()
		}
		return err
	})
}

// follow hands each item of the desktop's feed to apply, until something fails.
func (d *desktop) follow(ctx context.Context, apply func(api.FeedItem) error) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, desktopURL+api.FeedPath, nil)
	if err != nil {
		return err
	}
	req.Header.Set(api.CallerHeader, `{"kind":"`+string(api.Relay)+`"}`)
	resp, err := d.transport.RoundTrip(req)
	if err != nil {
		return fmt.Errorf("opening the feed: %w", err)
	}
	defer resp.Body.Close()
	lines := bufio.NewScanner(resp.Body)
	lines.Buffer(nil, maxFeedLine)
	for lines.Scan() {
		var item api.FeedItem
		if err := json.Unmarshal(lines.Bytes(), &item); err != nil {
			return fmt.Errorf("reading the feed: %w", err)
		}
		if err := apply(item); err != nil {
			return err
		}
	}
	return fmt.Errorf("reading the feed: %w", cmp.Or(lines.Err(), io.EOF))
}
