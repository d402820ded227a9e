package main

import "github.com/spf13/cobra"

func (a *app) relay() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "relay",
		Short: "Run the relay alone, for desktops to join",
		Args:  exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := flags.options(a.home, cmd.Flags())
			if err != nil {
				return err
			}
			opts.RelayOnly = true
			return a.serve(cmd, opts)
		},
	}
	flags.register(cmd.Flags())
	return cmd
}
