package httpx

import (
	"net"
	"net/url"
	"strings"
)

// SideAuthorization carries Tailgate's token when Authorization is meant for an app.
const SideAuthorization = "Tailgate-Authorization"

// SpeaksForUs reports whether an app could take a caller's header for the word
// of a proxy. Many servers read _ as -.
func SpeaksForUs(name string) bool {
	name = strings.ReplaceAll(name, "_", "-")
	for _, prefix := range [...]string{"X-Handler-", "Tailgate-", "X-Tailgate-", "Tailscale-", "X-Forwarded-", "Forwarded", "X-Real-Ip"} {
		if len(name) >= len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			return true
		}
	}
	return false
}

// SameServer takes all the names of a computer's own address to be one.
func SameServer(server, to *url.URL) bool {
	local := func(host string) bool {
		ip := net.ParseIP(host)
		return strings.EqualFold(host, "localhost") || ip.IsLoopback() || ip.IsUnspecified()
	}
	return server.Port() == to.Port() && (strings.EqualFold(server.Hostname(), to.Hostname()) || local(server.Hostname()) && local(to.Hostname()))
}
