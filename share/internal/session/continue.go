package session

import (
	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/wire"
	"github.com/tailgate-dev/tailgate/share/internal/agent"
)

// Continue makes a hooked session whose agent has exited one that Tailgate runs.
// The agent loads the conversation. A caller may repeat it.
func (s *Session) Continue(caller api.Caller) (wire.Info, error) {
	st := s.current()
	if st.Kind != api.HookedSession {
		return st.info(), st.checkTakesPrompts()
	}
	spec, refusal := s.m.cfg.ResolveAt(st.Agent, st.Cwd)
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.commitLocked(func(c *change) error {
		switch {
		case c.Kind != api.HookedSession:
			return nil
		case c.desk.attended:
			return wire.SessionBusy.Errorf("%s still has this conversation open at the desk. Exit it there first.", c.Agent)
		case refusal != nil:
			return refusal
		}
		c.endMirrored(agent.ErrInterrupted)
		c.Kind, c.Agent, c.Project, c.Cwd, c.durable = api.AgentSession, spec.Agent, spec.Project, spec.Cwd, true
		c.notice("Continued in Tailgate by " + caller.Name + ".")
		c.emit(wire.SessionInfo, c.info())
		return nil
	})
	return s.state.info(), err
}
