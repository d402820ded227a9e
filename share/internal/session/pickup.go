package session

import (
	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/wire"
	"github.com/tailgate-dev/tailgate/share/internal/admission"
	"github.com/tailgate-dev/tailgate/share/internal/agent"
)

// Holders returns the ids of sessions by the conversations that they hold.
func (m *Manager) Holders() map[string]string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.holdersLocked()
}

func (m *Manager) holdersLocked() map[string]string {
	holders := map[string]string{}
	for id, s := range m.sessions {
		if conversation := s.current().Conversation; conversation != "" {
			holders[conversation] = id
		}
	}
	return holders
}

// PickUp returns the id of the one session that carries on spec's conversation.
// A new one begins with history.
func (m *Manager) PickUp(spec agent.Spec, history []agent.Said) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if id, held := m.holdersLocked()[spec.Conversation]; held {
		return id, nil
	}
	id := api.OwnedID(m.cfg.HostID, newID()[:24])
	if err := m.checkRoomLocked(id); err != nil {
		return "", err
	}
	s, err := m.insertLocked(record{
		ID: id, Kind: api.AgentSession, Agent: spec.Agent, Project: spec.Project, Cwd: spec.Cwd, Account: spec.Account,
		Source: "cli", Conversation: spec.Conversation,
	})
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return id, s.commitLocked(func(c *change) error {
		for _, said := range history {
			if !said.ByUser {
				c.say(agent.Chunk{Text: said.Text, Fresh: true})
				continue
			}
			if c.Title == "" {
				c.suggestTitle(said.Text)
			}
			c.addUserRow(wire.MessageStart, admission.Row{}, said.Text)
		}
		c.notice("Picked up from " + c.Agent + "'s own record, of which only the latest words are shown.")
		return nil
	})
}
