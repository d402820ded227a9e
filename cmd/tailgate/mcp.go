package main

import (
	"errors"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/tailgate-dev/tailgate/internal/desk/bridge"
	"github.com/tailgate-dev/tailgate/internal/home"
	"github.com/tailgate-dev/tailgate/internal/text"
)

func (a *app) mcp() *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:   "mcp --grant FILE",
		Short: "Offer a grant's tools to an agent, as an MCP server on standard input and output",
		Args:  exactly(0),
		// A grant needs no home, and an agent's sandbox may have none.
		PersistentPreRun: func(*cobra.Command, []string) {},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if file == "" {
				return errors.New("this needs --grant FILE; the app's owner makes one with `tailgate grant create`")
			}
			path, err := home.Expand(file, ".") // an MCP client has no shell to expand ~
			if err != nil {
				return err
			}
			grant, err := bridge.Read(path)
			if err != nil {
				return err
			}
			return bridge.Serve(cmd.Context(), grant, &mcp.StdioTransport{}, func(err error) {
				cmd.PrintErrln("tailgate:", text.Safe(err.Error()))
			})
		},
	}
	cmd.Flags().StringVar(&file, "grant", "", "the grant `file`")
	return cmd
}
