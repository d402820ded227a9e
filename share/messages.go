package share

import (
	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/share/internal/outbox"
)

// addMessages adds a page of the outbox, and reports whether there may be more.
func (f *feed) addMessages() (more bool) {
	messages, err := f.desktop.outbox.After(f.notified)
	if err != nil {
		f.desktop.log.Error("could not read the outbox", "err", err)
	}
	for _, m := range messages {
		f.notified = m.N
		if m.SessionID != "" {
			// The card goes first, since the relay takes no message about a session that it has not heard of.
			s, err := f.desktop.sessions.Get(api.Caller{Scopes: []api.Scope{api.SessionsRead}}, m.SessionID)
			if err != nil {
				continue // it has just been unshared
			}
			f.addSession(s, true)
		}
		f.add(api.FeedItem{Message: &m})
	}
	return len(messages) == outbox.PageSize
}
