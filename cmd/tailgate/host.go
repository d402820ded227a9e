package main

import (
	"github.com/spf13/cobra"

	"github.com/tailgate-dev/tailgate/cmd/tailgate/internal/screen"
	"github.com/tailgate-dev/tailgate/internal/api"
)

func (a *app) host() *cobra.Command {
	return group("host", "See and remove the relay's desktops",
		lister(a, "hosts", "/v1/enrolments", "Bring one in with `tailgate invite`.", []string{"ID", "NAME", "STATE", ""}, hostCells),
		a.revoker("remove", "Remove a desktop, with all that it issued; or withdraw an invite", "hosts"))
}

func hostCells(h api.Enrolment) []string {
	state, note := "online", ""
	if !h.Online {
		state = "offline since " + screen.When(h.LastSeen)
	}
	if !h.Joined {
		note = "the relay's own"
	} else if h.Admin {
		note = "admin"
	}
	return []string{h.ID, h.Name, state, note}
}
