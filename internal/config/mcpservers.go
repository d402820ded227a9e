package config

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/tailgate-dev/tailgate/internal/home"
)

// OwnMCPServer is the name under which agents get `tailgate mcp`.
const OwnMCPServer = "tailgate"

// MCPServer is a program or an address that speaks MCP.
type MCPServer struct {
	Command  []string          `toml:"command,omitempty"`
	Env      map[string]string `toml:"env,inline,omitempty"`
	URL      string            `toml:"url,omitempty"`
	Headers  map[string]string `toml:"headers,inline,omitempty"`
	Disabled bool              `toml:"disabled,omitempty"`
}

// mcpServerName is what every model takes as part of a tool's name.
var mcpServerName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,31}$`)

func normalizeMCPServers(servers map[string]MCPServer, dir home.Dir) error {
	for name, server := range servers {
		server.URL = strings.TrimSpace(server.URL)
		address, err := url.Parse(server.URL)
		switch isProgram := len(server.Command) > 0; {
		case !mcpServerName.MatchString(name):
			return fmt.Errorf("%q cannot name an MCP server: use up to 32 letters, digits, - and _", name)
		case server.Disabled:
		case strings.EqualFold(name, OwnMCPServer):
			return fmt.Errorf("mcp_servers.%s is Tailgate's own, and takes only disabled = true; give yours another name", name)
		case isProgram == (server.URL != ""):
			return fmt.Errorf("mcp_servers.%s needs either a command, such as command = [\"my-mcp-server\"], or a url", name)
		case isProgram && len(server.Headers) > 0, !isProgram && len(server.Env) > 0:
			return fmt.Errorf("mcp_servers.%s: env goes with a command, and headers with a url; remove the other", name)
		case !isProgram && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
			return fmt.Errorf("the url of mcp_servers.%s must start with https:// or http://", name)
		}
		if err := anchor(server.Command, dir); err != nil {
			return err
		}
		servers[name] = server
	}
	return checkNames("MCP server", servers)
}
