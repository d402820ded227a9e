package api

import "time"

// HandlerHostKind is the Kind of a Handler host in a Revocation. No Caller has it.
const HandlerHostKind Kind = "handler-host"

// MaxHandlerImport is the size of the largest HandlerState, as JSON.
const MaxHandlerImport = 128 << 20

// HandlerGateway says where a relay stands in for Handler's gateway. It is zero while it does not.
type HandlerGateway struct {
	URL        string `json:"url,omitempty"`
	TailnetURL string `json:"tailnet_url,omitempty"`
}

// HandlerHost is a computer that runs Handler, and may use the gateway.
type HandlerHost struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Devices   int       `json:"devices"`
	Queued    int       `json:"queued"`
	CreatedAt time.Time `json:"created_at"`
	// LastSeen is zero if it has not called since the relay started.
	LastSeen time.Time `json:"last_seen,omitzero"`
}

// HandlerHostRequest asks for a new HandlerHost.
type HandlerHostRequest struct {
	Name string `json:"name"`
}

// HandlerToken is all that Handler needs to connect.
type HandlerToken struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Token string `json:"token"`
	HandlerGateway
}

// HandlerState is what Handler's own gateway keeps, under the names that it
// uses. Each At is in Unix seconds.
type HandlerState struct {
	Hosts   map[string]HandlerHostState   `json:"hosts"`
	Devices map[string]HandlerDeviceState `json:"devices"`
	// Queue has the envelopes that wait for each host.
	Queue map[string][]HandlerQueued `json:"queue"`
}

// HandlerHostState is a host in a HandlerState.
type HandlerHostState struct {
	Name       string  `json:"name"`
	SecretHash string  `json:"secretHash"`
	At         float64 `json:"at"`
}

// HandlerDeviceState is a device in a HandlerState.
type HandlerDeviceState struct {
	Host      string `json:"host"`
	TokenHash string `json:"tokenHash"`
}

// HandlerQueued is an envelope in a HandlerState.
type HandlerQueued struct {
	ID     string  `json:"id"`
	Nonce  string  `json:"nonce"`
	CT     string  `json:"ct"`
	Device string  `json:"dev"`
	At     float64 `json:"at"`
}

// HandlerImport counts what an import added, and what it left out.
type HandlerImport struct {
	Hosts   int `json:"hosts"`
	Devices int `json:"devices"`
	Queued  int `json:"queued"`
	// Known are here already, or were once.
	Known int `json:"known"`
	// Stale are envelopes that have expired, and whatever belongs to a removed host or device.
	Stale int `json:"stale"`
}
