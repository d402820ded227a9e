package main

import (
	"net/http"
	"strconv"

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
			return a.report(map[string]any{"entries": log.Entries}, func() { a.out.Audit(log.Entries) })
		},
	}
	cmd.Flags().IntVarP(&limit, "limit", "n", 100, "how many of the newest entries to show")
	return cmd
}
