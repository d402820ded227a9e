package tailnet

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"sync"

	"tailscale.com/ipn"
	"tailscale.com/tsnet"

	"github.com/tailgate-dev/tailgate/internal/httpx"
)

// FunnelPolicy is what a tailnet's policy file needs for its members' nodes to use Funnel.
const FunnelPolicy = `"nodeAttrs": [
  {"target": ["autogroup:member"], "attr": ["funnel"]}
]`

// ListenFunnel listens on one of the ports that Funnel has for visitors from the internet, and for
// nobody else.
func (n *Node) ListenFunnel(port int) (net.Listener, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lookTimeout)
	defer cancel()
	// tsnet would wait for the next sign-in, and cannot be called off.
	if state, err := n.client.StatusWithoutPeers(ctx); err != nil || state.BackendState != ipn.Running.String() {
		return nil, errors.New("the node is not on the tailnet, so it cannot use Funnel; see `tailgate doctor`")
	}
	n.funnelMu.Lock()
	defer n.funnelMu.Unlock()
	ln, err := n.server.ListenFunnel("tcp", ":"+strconv.Itoa(port), tsnet.FunnelOnly(), tsnet.FunnelTLSConfig(n.tlsConfig()))
	if err != nil {
		return nil, fmt.Errorf("the tailnet does not let this node use Funnel (%w)", err)
	}
	return funnelListener{ln, &n.funnelMu}, nil
}

type funnelListener struct {
	net.Listener
	mu *sync.Mutex
}

var _ httpx.PublicListener = funnelListener{}

func (l funnelListener) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.Listener.Close()
}

// Visitor implements httpx.PublicListener.
func (funnelListener) Visitor(conn net.Conn) netip.Addr {
	visitor, _ := FunnelVisitor(conn)
	return visitor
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
