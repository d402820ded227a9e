package share

import (
	"cmp"
	"slices"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/share/internal/session"
)

// Sessions returns the card of every session, shared or not.
func (d *Desktop) Sessions() (sessions []api.Session) {
	for _, s := range d.sessions.All() {
		card, _ := s.Listing()
		sessions = append(sessions, card.Session)
	}
	return sessions
}

// AtStake returns the turns and the terminals that Close would end. An agent
// that runs at the desk is not among them, since it goes on without Tailgate.
func (d *Desktop) AtStake() (turns, terminals []api.Session) {
	all := d.sessions.All()
	slices.SortFunc(all, func(a, b *session.Session) int { return cmp.Compare(a.ID(), b.ID()) })
	for _, s := range all {
		switch card, _ := s.Listing(); {
		case s.InTurn():
			turns = append(turns, card.Session)
		case card.Kind == api.TerminalSession && card.State == api.Running:
			terminals = append(terminals, card.Session)
		}
	}
	return turns, terminals
}

// Hold keeps turns from beginning until release is called. Prompts are still taken, and stay queued.
func (d *Desktop) Hold() (release func()) { return d.sessions.Hold() }
