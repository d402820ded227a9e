package main

import (
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tailgate-dev/tailgate/cmd/tailgate/internal/screen"
	"github.com/tailgate-dev/tailgate/internal/api"
)

func (a *app) device() *cobra.Command {
	return group("device", "See and revoke paired devices", a.deviceList(),
		a.revoker("revoke", "Revoke a device or a recovery code, with all that it issued or queued", "devices"))
}

func (a *app) deviceList() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the devices and recovery codes",
		Args:  exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			var list api.Devices
			if err := a.desk.Call(cmd.Context(), http.MethodGet, "/v1/devices", nil, &list); err != nil {
				return err
			}
			if a.asJSON {
				return a.out.JSON(list)
			}
			return reportList(a, "devices", slices.Concat(list.Devices, list.RecoveryCodes), "Pair one with `tailgate pair`.",
				[]string{"ID", "NAME", "PERSON", "SCOPE", "NODE", "PAIRED BY", "LAST USED"}, func(d api.Credential) []string {
					return []string{d.ID, d.Name, d.Person, d.Scope, d.Node, d.IssuerName, screen.When(d.LastUsedAt)}
				})
		},
	}
}
