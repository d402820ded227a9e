package session

import (
	"sync"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/wire"
	"github.com/tailgate-dev/tailgate/share/internal/admission"
)

// Hold keeps turns from beginning until release is called. Prompts are still admitted.
func (m *Manager) Hold() (release func()) {
	m.holds.Add(1)
	return sync.OnceFunc(func() {
		m.holds.Add(-1)
		m.kickAll()
	})
}

func (m *Manager) kickAll() {
	for _, s := range m.All() {
		s.mu.Lock()
		s.kickLocked()
		s.mu.Unlock()
	}
}

// dueLocked is due, unless turns are held. A turn begins under the same lock,
// so after Hold there is none that InTurn has yet to see.
func (s *Session) dueLocked() (admission.Row, bool) {
	if s.m.holds.Load() > 0 {
		return admission.Row{}, false
	}
	return s.state.due()
}

// InTurn reports whether an agent of the desktop's own is working on a prompt.
func (s *Session) InTurn() bool {
	st := s.current()
	_, started := st.queue.Head(wire.Started)
	return started && st.Kind == api.AgentSession && !st.desk.attended
}
