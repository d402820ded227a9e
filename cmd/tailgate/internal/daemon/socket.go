package daemon

import (
	"net/http"
	"os"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/httpx"
	"github.com/tailgate-dev/tailgate/internal/tailnet"
	"github.com/tailgate-dev/tailgate/internal/version"
)

// StatusPath is served on the socket alone. Asking for it also makes the
// desktop read its config again.
const StatusPath = "/desk/status"

// Status is what `tailgate status` reports.
type Status struct {
	// URL is the address that works on this computer.
	URL        string          `json:"url"`
	TailnetURL string          `json:"tailnet_url,omitempty"`
	PublicURL  string          `json:"public_url,omitempty"`
	HostID     string          `json:"host_id"`
	Name       string          `json:"name"`
	Home       string          `json:"home"`
	Version    string          `json:"version"`
	PID        int             `json:"pid"`
	Agents     []string        `json:"agents"`
	Projects   []string        `json:"projects"`
	Tailnet    *tailnet.Status `json:"tailnet,omitempty"`
}

// Status returns the daemon's status.
func (d *Daemon) Status() Status {
	addresses := d.addresses()
	status := Status{
		URL: addresses.Local, TailnetURL: addresses.Tailnet, PublicURL: addresses.Public,
		HostID: d.desktop.ID(), Name: d.name, Home: string(d.opts.Home), Version: version.String(), PID: os.Getpid(),
		Agents: []string{}, Projects: []string{},
	}
	catalog := d.desktop.Catalog()
	for _, agent := range catalog.Agents {
		status.Agents = append(status.Agents, agent.Name)
	}
	for _, project := range catalog.Projects {
		status.Projects = append(status.Projects, project.Name)
	}
	if node, _, on := d.Tailnet(); on {
		status.Tailnet = &node
	}
	return status
}

func (d *Daemon) socketHandler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET "+StatusPath, httpx.Handler(d.opts.Log, func(w http.ResponseWriter, _ *http.Request) error {
		return httpx.WriteJSON(w, d.Status())
	}))
	mux.Handle("/", d.relay.Handler(func(*http.Request) (api.Source, error) { return api.Source{Door: api.DoorSocket}, nil }))
	return mux
}
