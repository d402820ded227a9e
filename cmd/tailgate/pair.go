package main

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tailgate-dev/tailgate/cmd/tailgate/internal/daemon"
	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/tailnet"
)

// settleTimeout is how long a node that needs nothing from the user gets to come up.
const settleTimeout = 15 * time.Second

func (a *app) pair() *cobra.Command {
	var req api.CodeRequest
	cmd := &cobra.Command{
		Use:   "pair",
		Short: "Show a QR code that pairs a phone",
		Args:  exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := a.settledStatus(cmd.Context())
			if err != nil {
				return err
			}
			var code api.PairingCode
			if err := a.desk.Call(cmd.Context(), http.MethodPost, "/v1/pairing-codes", req, &code); err != nil {
				return err
			}
			return a.report(code, func() {
				if req.Recovery {
					address, _, _ := strings.Cut(code.URL, "/#")
					a.out.Recovery(code, address)
					if status.Relay != nil {
						a.out.Linef("It is void if this desktop is removed or leaves. One made on the relay's own machine is not.")
					}
					return
				}
				a.out.Pairing(code)
				a.out.Linef("It pairs a device of %s, with the scope %s.", code.Person, code.Scope)
				if code.Reach == api.ReachComputer {
					a.out.WhyNoPhone(status.Tailnet)
				}
			})
		},
	}
	cmd.Flags().StringVar(&req.Person, "person", api.Owner, "whose device it is")
	cmd.Flags().StringVar(&req.Scope, "scope", "", "all, which amounts to a shell, or apps (default: all for the owner, apps for others)")
	cmd.Flags().BoolVar(&req.Recovery, "recovery", false, "print a long-lived code to keep on paper")
	return cmd
}

// settledStatus waits for a node or a tunnel that has just started, so that a
// link made now is not for this computer only.
func (a *app) settledStatus(ctx context.Context) (daemon.Status, error) {
	for deadline := time.Now().Add(settleTimeout); ; time.Sleep(50 * time.Millisecond) {
		status, err := a.fetchStatus(ctx)
		node := status.Tailnet
		busy := node != nil && node.Problem == "" && (node.Step == tailnet.StepConnecting || node.Step == tailnet.StepCertificate)
		busy = busy || status.Relay != nil && !status.Relay.Connected && status.Relay.Problem == ""
		if !busy || time.Now().After(deadline) {
			return status, err
		}
	}
}
