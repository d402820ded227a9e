package rig

import (
	"context"
	"net"
	"net/http"

	"github.com/tailgate-dev/tailgate/internal/home"
)

// Desk returns a client on the machine's socket.
func (m *Machine) Desk() Client {
	socket := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return home.Dir(m.Home).Dial(ctx)
	}}
	return Client{T: m.t, HTTP: &http.Client{Transport: socket}, URL: "http://tailgate"}
}
