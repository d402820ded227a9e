package driver

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tailgate-dev/tailgate/internal/api"
)

// Route returns the path at which a relay serves a session. It ends in a slash.
func Route(session string) string { return api.GrantRoute(session) }

// Grant is what a remote agent holds, and the content of a grant file.
type Grant struct {
	// Driver is the ID of a module.
	Driver string `json:"driver"`
	// Path is the [Route] of the grant's session.
	Path string `json:"path"`
	// Token goes in each request, as Authorization: Bearer.
	Token string `json:"token"`
	// Scope names what the grant reaches.
	Scope string `json:"scope"`
	// BaseURL is the relay's address, followed by Path.
	BaseURL string `json:"base_url"`
}

// Client turns a grant into the means to use it, given the file that will hold
// its secret. It returns false for another driver's grant.
type Client func(grant Grant, file string) (Access, bool)

// Access is the means to use a grant.
type Access struct {
	// Config is the content of the file, which must be written with mode 0600.
	Config []byte
	// Command is for a POSIX shell. It names the file, and never holds the token.
	Command string
}

// Bridge returns the Client of a driver that `tailgate mcp --grant` can speak to:
// one that serves stateless MCP at "mcp" under its route.
func Bridge(id string) Client {
	return func(grant Grant, file string) (Access, bool) {
		config, err := json.MarshalIndent(grant, "", "  ")
		if err != nil || grant.Driver != id {
			return Access{}, false
		}
		return Access{Config: append(config, '\n'), Command: "tailgate mcp --grant " + shellWord(file)}, true
	}
}

var plainWord = regexp.MustCompile(`^[\w./:@+-]+$`)

func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
