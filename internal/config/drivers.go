package config

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/home"
)

// Drivers says which programs a grant's driver may start.
type Drivers struct {
	Browser Browser `toml:"browser,omitempty"`
	// MCP has a program for each app that has one, by the app's name.
	MCP map[string]MCPProgram `toml:"mcp,omitempty"`
}

// Browser is the browser driver's Chromium.
type Browser struct {
	// Command may be empty, and Chromium or Chrome is then looked for.
	Command []string `toml:"command,omitempty"`
}

// MCPProgram speaks MCP on its standard input and output.
type MCPProgram struct {
	Command []string          `toml:"command"`
	Env     map[string]string `toml:"env,inline,omitempty"`
	// Tools names those that a grant may call.
	Tools []string `toml:"tools"`
}

func (d *Drivers) normalize(dir home.Dir) error {
	seen := map[string]bool{}
	for typed, program := range d.MCP {
		app, err := api.AppName(typed)
		switch {
		case err != nil:
			return fmt.Errorf("drivers.mcp: %w", err)
		case seen[app]:
			return fmt.Errorf("drivers.mcp has %s twice; keep one", app)
		case len(program.Command) == 0:
			return fmt.Errorf("drivers.mcp.%s has no command; give it one, such as command = [\"my-mcp-server\"]", typed)
		case len(program.Tools) == 0:
			return fmt.Errorf("drivers.mcp.%s allows no tool; name them, such as tools = [\"search\"]", typed)
		}
		seen[app] = true
		for i, tool := range program.Tools {
			program.Tools[i] = strings.TrimSpace(tool)
		}
		if err := anchor(program.Command, dir); err != nil {
			return err
		}
	}
	return anchor(d.Browser.Command, dir)
}

// anchor makes a program's path start at the home, so that it never depends on the folder that Tailgate runs in.
func anchor(command []string, dir home.Dir) (err error) {
	if len(command) == 0 {
		return nil
	}
	if command[0] = strings.TrimSpace(command[0]); strings.Contains(filepath.ToSlash(command[0]), "/") {
		command[0], err = home.Expand(command[0], string(dir))
	}
	return err
}
