package main

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tailgate-dev/tailgate/cmd/tailgate/internal/handlerstate"
	"github.com/tailgate-dev/tailgate/cmd/tailgate/internal/screen"
	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/home"
)

const handlerHostsPath = "/v1/handler/hosts"

func (a *app) handler() *cobra.Command {
	hosts := lister(a, "hosts", handlerHostsPath, "Add one with `tailgate handler add-host NAME`.",
		[]string{"ID", "NAME", "DEVICES", "QUEUED", "LAST SEEN"}, handlerHostCells)
	hosts.Use = "hosts"
	return group("handler", "Stand in for Handler's gateway", a.handlerAddHost(), hosts,
		a.revoker("remove-host", "Remove a host, with its devices and its queue", "handler/hosts"), a.handlerImport())
}

func handlerHostCells(h api.HandlerHost) []string {
	seen := "not since the relay started"
	if !h.LastSeen.IsZero() {
		seen = screen.When(h.LastSeen)
	}
	return []string{h.ID, h.Name, strconv.Itoa(h.Devices), strconv.Itoa(h.Queued), seen}
}

func (a *app) handlerAddHost() *cobra.Command {
	return &cobra.Command{
		Use:   "add-host NAME",
		Short: "Print the token for a computer that runs Handler",
		Args:  exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var host api.HandlerToken
			if err := a.desk.Call(cmd.Context(), http.MethodPost, handlerHostsPath, api.HandlerHostRequest{Name: args[0]}, &host); err != nil {
				return err
			}
			return a.report(host, func() {
				a.out.Linef("%s", host.Token)
				cmd.PrintErrf("This is the token of the host %s. It is shown only now.\n", host.ID)
				if host.URL == "" {
					cmd.PrintErrln("The gateway is off. Start the relay with --handler-listen 7431.")
				} else {
					cmd.PrintErrf("Give it to Handler, with the gateway's address: %s\n", cmp.Or(host.TailnetURL, host.URL))
				}
			})
		},
	}
}

func (a *app) handlerImport() *cobra.Command {
	return &cobra.Command{
		Use:   "import DIR",
		Short: "Take over the hosts, devices and queue in the state folder of Handler's own gateway",
		Args:  exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := home.Expand(args[0], ".")
			if err != nil {
				return err
			}
			state, err := handlerstate.Read(dir)
			if err != nil {
				return fmt.Errorf("nothing was imported: %w", err)
			}
			var counts api.HandlerImport
			if err := a.desk.Call(cmd.Context(), http.MethodPost, "/v1/handler/import", state, &counts); err != nil {
				return err
			}
			return a.report(counts, func() {
				a.out.Linef("Imported hosts: %d, devices: %d, queued envelopes: %d.", counts.Hosts, counts.Devices, counts.Queued)
				if counts.Known > 0 {
					a.out.Linef("Left out, as here already or imported before: %d.", counts.Known)
				}
				if counts.Stale > 0 {
					a.out.Linef("Left out, as expired or of a removed host or device: %d.", counts.Stale)
				}
			})
		},
	}
}
