package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tailgate-dev/tailgate/cmd/tailgate/internal/doctor"
)

func (a *app) doctor() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check each hop, and say how to mend what fails",
		Args:  exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, statusErr := a.settledStatus(cmd.Context())
			checks := doctor.Patient{Home: a.home, Desk: a.desk, Status: status, StatusErr: statusErr}.Examine(cmd.Context())
			healthy := !slices.ContainsFunc(checks, func(c doctor.Check) bool { return c.Result == doctor.Fail })
			result := map[string]any{"url": status.URL, "host_id": status.HostID, "ok": healthy, "checks": checks}
			if err := a.report(result, func() { a.out.Checks(checks) }); err != nil || healthy {
				return err
			}
			return errors.New("some checks failed; mend the first, then run `tailgate doctor` again")
		},
	}
}
