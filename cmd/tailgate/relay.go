package main

import "github.com/spf13/cobra"

func (a *app) relay() *cobra.Command {
	s := &serving{app: a}
	cmd := &cobra.Command{
		Use:   "relay",
		Short: "Run the relay alone, for desktops to join",
		Args:  exactly(0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return s.run(cmd, true, nil) },
	}
	s.register(cmd)
	return cmd
}
