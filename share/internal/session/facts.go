package session

import (
	"bytes"
	"cmp"
	"encoding/json"

	"github.com/tailgate-dev/tailgate/internal/sqlite"
	"github.com/tailgate-dev/tailgate/internal/text"
	"github.com/tailgate-dev/tailgate/internal/wire"
	"github.com/tailgate-dev/tailgate/share/internal/agent"
)

const maxNotice = 2 << 10

// Describe implements agent.Listener.
func (l listener) Describe(facts agent.Facts) {
	known, _ := l.s.latest() // if it cannot be read, offers are just announced again
	l.s.insist(func(c *change) {
		c.suggestTitle(facts.Title)
		c.setSettings(facts.Mode, facts.Model)
		if notice := text.Line(facts.Notice, maxNotice); notice != "" {
			c.notice(notice)
		}
		if facts.Offers != nil {
			c.offers = wire.Offers{Steer: facts.Offers.Steer, Images: facts.Offers.Images} // the lists stay on disk
			if !bytes.Equal(c.encode(facts.Offers), known[wire.SessionOffers]) {
				c.announce(wire.SessionOffers, facts.Offers)
			}
		}
		if facts.Plan != nil {
			c.announce(wire.TodoUpdated, wire.Plan{Todos: facts.Plan, Revision: c.seq + 1})
		}
		if facts.Usage != (wire.Usage{}) {
			c.usage = c.usage.With(facts.Usage)
			c.announce(wire.SessionUsage, map[string]wire.Usage{"usage": c.usage})
		}
	})
}

// setSettings records the mode and model that the agent is in. An empty one is unchanged.
func (c *change) setSettings(mode, model string) {
	if mode != "" {
		c.modeReports++
	}
	if model != "" {
		c.modelReports++
	}
	mode, model = cmp.Or(text.Line(mode, maxTitle), c.liveMode), cmp.Or(text.Line(model, maxTitle), c.liveModel)
	changed := mode != c.liveMode || model != c.liveModel
	if c.liveMode, c.liveModel = mode, model; changed && c.agent != nil {
		c.emit(wire.SessionInfo, c.info())
	}
}

// announce emits an event whose payload later snapshots carry too.
func (c *change) announce(eventType string, payload any) {
	c.write(`REPLACE INTO latest VALUES (?, ?, ?)`, c.Num, eventType, c.encode(payload))
	c.emit(eventType, payload)
}

// latest returns the last payload that was announced, by type.
func (s *Session) latest() (map[string]json.RawMessage, error) {
	type row struct {
		eventType string
		payload   []byte
	}
	payloads := map[string]json.RawMessage{}
	err := sqlite.Scan(s.m.cfg.DB, sqlite.SQL(`SELECT type, payload FROM latest WHERE session = ?`, s.num),
		func(r *row) []any { return []any{&r.eventType, &r.payload} },
		func(r row) bool {
			payloads[r.eventType] = r.payload
			return true
		})
	if err != nil {
		return nil, s.m.storageError(err)
	}
	return payloads, nil
}
