package screen

import (
	"cmp"

	"github.com/tailgate-dev/tailgate/internal/api"
)

// Work lists sessions under a heading, unless there are none.
func (s *Screen) Work(heading string, sessions []api.Session) {
	if len(sessions) == 0 {
		return
	}
	s.styledf(bold, "%s", heading)
	for _, session := range sessions {
		about := session.Agent
		if session.Project != "" {
			about += " in " + session.Project
		}
		if session.State == api.Waiting {
			about += ", waiting for your answer"
		}
		s.hanging(plain, "  "+api.ShortID(session.ID)+"  ", cmp.Or(session.Title, "Untitled")+" ("+about+")")
	}
}
