package share

import (
	"encoding/json"
	"net/http"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/httpx"
)

// serveFeed streams the desktop's part of the directory to the relay.
func (d *Desktop) serveFeed(w http.ResponseWriter, r *http.Request, _ api.Caller) error {
	catalog, sessions := d.catalog.Watch(), d.sessions.Watch()
	defer catalog.Close()
	defer sessions.Close()

	items := []api.FeedItem{{Catalog: new(d.catalog.Listing())}}
	for _, s := range d.sessions.All() {
		items = append(items, api.FeedItem{Session: new(s.Card())})
	}
	items = append(items, api.FeedItem{Synced: true})
	for sendItems(w, items) {
		items = nil
		select {
		case <-catalog.Ready:
			catalog.Take()
			items = append(items, api.FeedItem{Catalog: new(d.catalog.Listing())})
		case <-sessions.Ready:
			for _, id := range sessions.Take() {
				items = append(items, d.sessionItem(id))
			}
		case <-r.Context().Done():
			return nil
		}
	}
	return nil
}

func (d *Desktop) sessionItem(id string) api.FeedItem {
	s, err := d.sessions.Get(id)
	if err != nil {
		return api.FeedItem{Removed: id}
	}
	return api.FeedItem{Session: new(s.Card())}
}

func sendItems(w http.ResponseWriter, items []api.FeedItem) (ok bool) {
	var chunk []byte
	for _, item := range items {
		line, err := json.Marshal(item)
		if err != nil {
			return false
		}
		chunk = append(append(chunk, line...), '\n')
	}
	return httpx.Flush(w, chunk) == nil
}
