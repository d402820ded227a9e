package main

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tailgate-dev/tailgate/internal/api"
)

func (a *app) audit() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Show who paired, joined, approved, shared, revoked or was refused",
		Args:  exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			var log struct{ Entries []api.AuditEntry }
			if err := a.desk.Call(cmd.Context(), http.MethodGet, "/v1/audit?limit="+strconv.Itoa(limit), nil, &log); err != nil {
				return err
			}
			if !a.asJSON {
				slices.Reverse(log.Entries) // so that the newest is next to the prompt
			}
			return reportList(a, "entries", log.Entries, "Nobody has been let in or turned away.", []string{"WHEN", "WHO", "DID", "WHAT", "FROM"}, auditCells)
		},
	}
	cmd.Flags().IntVarP(&limit, "limit", "n", 100, "how many of the newest entries to show")
	return cmd
}

func auditCells(e api.AuditEntry) []string {
	who, did, from := e.Actor, string(e.Action), e.From
	if e.ActorID == "" && who == "" {
		who = "someone"
	} else if e.ActorID != "" && e.ActorID != api.DeskCaller().ID {
		who += " (" + e.ActorID + ")"
	}
	if e.Action == api.ActionRefused {
		did = "was refused"
	}
	if e.HostID != "" {
		from += ", says " + e.HostID
	}
	return []string{e.At.Local().Format(time.DateTime), who, did, strings.TrimSpace(e.Subject + " " + e.Detail), from}
}
