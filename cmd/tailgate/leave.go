package main

import (
	"context"
	"errors"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/tailgate-dev/tailgate/cmd/tailgate/internal/member"
	"github.com/tailgate-dev/tailgate/internal/api"
)

func (a *app) leave() *cobra.Command {
	return &cobra.Command{
		Use:   "leave",
		Short: "Leave the relay that this desktop joined, and be its own again",
		Args:  exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			lock, err := a.lockStopped("leave")
			if err != nil {
				return err
			}
			defer lock.Close()
			membership, joined, untold := member.Load(a.home)
			if !joined {
				return errors.New("this home has joined no relay, so there is nothing to leave")
			}
			var revocation api.Revocation
			if untold == nil {
				untold = a.resign(cmd.Context(), membership, &revocation)
			}
			if err := member.Forget(a.home); err != nil {
				return err
			}
			return a.report(map[string]any{"url": membership.URL, "host_id": membership.HostID, "relay_told": untold == nil}, func() {
				a.out.Revoked(revocation)
				if untold != nil {
					a.out.Linef("The relay could not be told: %v.\nRun `tailgate host remove %s` there.", untold, membership.HostID)
				}
				if membership.Node != nil {
					a.out.Linef("The node %s can be removed in the tailnet's admin console.", membership.Node.Hostname)
				}
				a.out.Linef("Left. `tailgate up` now runs this home's own relay, with whatever was paired to it before.")
			})
		},
	}
}

// resign has the relay revoke this desktop's token.
func (a *app) resign(ctx context.Context, m member.Membership, revocation *api.Revocation) error {
	route, err := m.Open(a.home, "", nil)
	if err != nil {
		return err
	}
	defer route.Close()
	if err := route.Call(ctx, http.MethodDelete, "/v1/hosts/"+m.HostID, nil, revocation); api.CodeOf(err) != api.Revoked {
		return err
	}
	return nil
}
