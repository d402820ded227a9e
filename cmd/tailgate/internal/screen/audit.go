package screen

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tailgate-dev/tailgate/internal/api"
)

var sessionID = regexp.MustCompile(`\b[a-z2-7]{16}\.[0-9a-f]{24}\b`)

// Audit shows entries as sentences, with the newest next to the prompt.
func (s *Screen) Audit(newestFirst []api.AuditEntry) {
	if len(newestFirst) == 0 {
		s.Linef("Nobody has been let in or turned away yet.")
	}
	for _, e := range slices.Backward(newestFirst) {
		words := []string{cmp.Or(e.Actor, "someone"), string(e.Action), e.Subject, e.Detail}
		if e.Action == api.ActionRefused {
			words[1] = "was refused:"
		}
		if e.ActorID != api.DeskCaller().ID && e.From != "" {
			if words = append(words, "from "+e.From); e.ActorID != "" {
				words = append(words, "as "+e.ActorID)
			}
		}
		if e.HostID != "" {
			words = append(words, "(says the desktop "+e.HostID+")")
		}
		sentence := strings.Join(strings.Fields(strings.Join(words, " ")), " ")
		s.hanging(plain, e.At.Local().Format("02 Jan 15:04:05  "), sessionID.ReplaceAllStringFunc(sentence, api.ShortID))
	}
}
