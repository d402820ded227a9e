package tailnet

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/netip"
	"strconv"

	"tailscale.com/ipn"
	"tailscale.com/tsnet"
)

// FunnelPolicy is what a tailnet's policy file needs for its members' nodes to use Funnel.
const FunnelPolicy = `"nodeAttrs": [
  {"target": ["autogroup:member"], "attr": ["funnel"]}
]`

// ListenFunnel listens on one of the ports that Funnel has for visitors from the internet, and for
// nobody else. Call it at StepReady; before that it waits for the tailnet.
func (n *Node) ListenFunnel(port int) (net.Listener, error) {
	ln, err := n.server.ListenFunnel("tcp", ":"+strconv.Itoa(port), tsnet.FunnelOnly(), tsnet.FunnelTLSConfig(n.tlsConfig()))
	if err != nil {
		return nil, fmt.Errorf("the tailnet does not let this node use Funnel (%w)", err)
	}
	return ln, nil
}

// FunnelVisitor returns the address of whoever is behind a connection, if that
// came through Funnel. Its remote address is then Tailscale's ingress node,
// which WhoIs would happily name.
func FunnelVisitor(conn net.Conn) (netip.Addr, bool) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	funnel, ok := conn.(*ipn.FunnelConn)
	if !ok {
		return netip.Addr{}, false
	}
	return funnel.Src.Addr().Unmap(), true
}
