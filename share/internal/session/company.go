package session

import (
	"cmp"
	"slices"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/wire"
)

// maxNamedViewers bounds the answer to who is watching.
const maxNamedViewers = 20

// Company returns who has the session open, other than caller. If viewer is
// subscribed, it hears of every change from now on.
func (s *Session) Company(caller api.Caller, viewer Viewer) wire.Company {
	s.mu.Lock()
	defer s.mu.Unlock()
	company := s.companyLocked(caller)
	if sub := s.viewers[viewer]; sub != nil {
		sub.company = company.Viewers
	}
	return company
}

func (s *Session) companyLocked(of api.Caller) wire.Company {
	others := []wire.Viewer{}
	for _, sub := range s.viewers {
		if sub.caller.ID != of.ID {
			others = append(others, wire.Viewer{Name: sub.caller.Name, Kind: string(sub.caller.Kind)})
		}
	}
	slices.SortFunc(others, func(a, b wire.Viewer) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind)) })
	others = slices.Compact(others)
	return wire.Company{Viewers: others[:min(len(others), maxNamedViewers)]}
}

// announceCompanyLocked tells those who have asked that somebody came or went.
// That is no part of the session's history, so it is neither stored nor numbered.
func (s *Session) announceCompanyLocked() {
	for viewer, sub := range s.viewers {
		if sub.company == nil {
			continue
		}
		company := s.companyLocked(sub.caller)
		if slices.Equal(company.Viewers, sub.company) {
			continue
		}
		encoded, err := wire.Marshal(wire.Event{Type: wire.SessionViewers, SessionID: s.id, Payload: company})
		// A viewer with no room is dropped at the next stored event, and asks again when it resumes.
		if err == nil && viewer.Deliver([]Event{{Type: wire.SessionViewers, JSON: encoded}}) {
			sub.company = company.Viewers
		}
	}
}
