package main

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/tailgate-dev/tailgate/internal/version"
)

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  exactly(0),
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			return a.report(map[string]string{"version": version.String(), "go": runtime.Version(), "platform": platform}, func() {
				a.out.Linef("tailgate %s (%s, %s)", version.String(), runtime.Version(), platform)
			})
		},
	}
}
