package share

import "github.com/tailgate-dev/tailgate/internal/api"

// Sessions returns the card of every session, shared or not.
func (d *Desktop) Sessions() (sessions []api.Session) {
	for _, s := range d.sessions.All() {
		card, _ := s.Listing()
		sessions = append(sessions, card.Session)
	}
	return sessions
}
