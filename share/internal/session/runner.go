package session

import (
	"context"
	"errors"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/watch"
	"github.com/tailgate-dev/tailgate/internal/wire"
	"github.com/tailgate-dev/tailgate/share/internal/agent"
)

// idleTimeout is how long an agent is kept without work.
const idleTimeout = 30 * time.Minute

// A session has at most one runner: the goroutine that owns its agent and runs
// its turns. A session with no agent and no work has none.

// kickLocked sees to it that a prompt which is free to run does.
func (s *Session) kickLocked() {
	if _, due := s.dueLocked(); !due {
		return
	}
	watch.Poke(s.wake)
	if !s.running {
		s.running = true
		s.m.runners.Go(s.run)
	}
}

// warmUp starts the agent of a new session, if there is room, so that it is
// ready by the time the first prompt has been typed.
func (s *Session) warmUp() {
	select {
	case s.m.slots <- struct{}{}:
	default:
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = true
	s.m.runners.Go(func() {
		s.useSlot()
		s.run()
	})
}

func (s *Session) run() {
	for s.hasWork() {
		select {
		case s.m.slots <- struct{}{}:
			s.useSlot()
		default:
			s.waitForSlot()
		}
	}
}

// hasWork reports whether the runner should go on, and retires it if not.
func (s *Session) hasWork() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, due := s.dueLocked()
	s.running = due && s.m.ctx.Err() == nil
	return s.running
}

func (s *Session) waitForSlot() {
	select {
	case s.m.slots <- struct{}{}:
	case s.m.evict <- struct{}{}: // an idle agent hands its slot over
	case <-s.m.ctx.Done():
		return
	}
	s.useSlot()
}

// useSlot starts the agent, runs turns until it is no longer wanted, and stops it.
func (s *Session) useSlot() {
	s.takeDismissal() // one that was meant for an earlier agent
	a, err := s.launch()
	if err != nil {
		<-s.m.slots
		s.failToStart(err)
		return
	}
	stopAtClose := context.AfterFunc(s.m.ctx, a.Stop)
	s.insist(func(c *change) { c.setAgent(a, "") })
	evicted := s.serve(a)
	stopAtClose()
	a.Stop()
	if !evicted {
		<-s.m.slots
	}
	s.insist(func(c *change) {
		if c.Kind != api.HookedSession { // where what is open by now belongs to the agent at the desk
			c.tidyUp()
		}
		c.setAgent(nil, "")
	})
}

// spec returns what to run, if the desktop still allows it.
func (s *Session) spec() (agent.Spec, error) {
	st := s.current()
	if st.deleted {
		return agent.Spec{}, agent.Failf("The session has been deleted.")
	}
	spec, err := s.m.resolve(st.Agent, st.Project, st.Account)
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return spec, agent.Failure(refusal.Data.Detail)
	}
	if err == nil && spec.Cwd != st.Cwd {
		err = agent.Failf("The project %s is now another folder than when this session began. Start a new session.", st.Project)
	}
	spec.Session, spec.Model, spec.Mode, spec.Conversation = s.id, st.Model, st.Mode, st.Conversation
	spec.Memory = st.Source == SourceAEP
	return spec, err
}

func (s *Session) launch() (agent.Agent, error) {
	spec, err := s.spec()
	if err != nil {
		return nil, err
	}
	return s.m.cfg.Launch(s.m.ctx, spec, listener{s})
}

// failToStart tells viewers why there is no agent, and fails the prompt that
// waited for one. The next prompt tries again.
func (s *Session) failToStart(cause error) {
	if s.m.ctx.Err() != nil {
		return // the prompt stays queued for the next run of the desktop
	}
	s.m.cfg.Log.Warn("an agent could not start", "why", cause)
	s.insist(func(c *change) { c.setAgent(nil, cause.Error()) })
	if _, ok := s.beginTurn(""); ok {
		s.endTurn(cause)
	}
}

// serve runs turns on a, and reports whether it ended because another session
// took its slot.
func (s *Session) serve(a agent.Agent) (evicted bool) {
	for {
		select {
		case <-a.Done():
			return false
		default:
		}
		if _, err := s.spec(); err != nil || s.takeDismissal() {
			return false // after an error, the next launch will say why
		}
		if t, ok := s.beginTurn(a.Conversation()); ok {
			result := a.Prompt(t.ctx, t.prompt)
			if s.endTurn(result); isSignedOut(result) {
				return false // agents read their login when they start
			}
			continue
		}
		select {
		case <-s.wake:
		case <-s.m.evict:
			return true
		case <-time.After(idleTimeout):
			return false
		case <-a.Done():
			return false
		}
	}
}

func (s *Session) dismissAgentLocked() {
	s.dismissed = true
	watch.Poke(s.wake)
}

func (s *Session) takeDismissal() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	dismissed := s.dismissed
	s.dismissed = false
	return dismissed
}

func (c *change) setAgent(ready agent.Agent, failure string) {
	c.agent, c.agentError = ready, failure
	c.emit(wire.SessionInfo, c.info())
}
