package main

import (
	"context"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/tailgate-dev/tailgate/cmd/tailgate/internal/daemon"
)

func (a *app) status() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show what is up",
		Args:  exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := a.fetchStatus(cmd.Context())
			if err != nil {
				return err
			}
			return a.report(status, func() { a.out.Status(status) })
		},
	}
}

func (a *app) fetchStatus(ctx context.Context) (daemon.Status, error) {
	var status daemon.Status
	err := a.desk.Call(ctx, http.MethodGet, daemon.StatusPath, nil, &status)
	return status, err
}
