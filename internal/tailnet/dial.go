package tailnet

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"tailscale.com/net/tsaddr"
	"tailscale.com/tailcfg"
)

const probeInterval = 250 * time.Millisecond

// Dial connects to another node by its full name. Unlike tsnet's own, it never
// falls back to the system's DNS or network, where a secret could go astray.
func (n *Node) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	name, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, err
	}
	probe := time.NewTicker(probeInterval)
	defer probe.Stop()
	for {
		ip, err := n.reach(ctx, name)
		if err == nil {
			return n.dialTCP(ctx, netip.AddrPortFrom(ip, uint16(port)))
		}
		select {
		case <-probe.C:
		case <-ctx.Done():
			return nil, err
		}
	}
}

// reach returns the address of a node once it answers. Dialling before both
// ends know each other would cost WireGuard's five seconds between handshakes.
func (n *Node) reach(ctx context.Context, name string) (netip.Addr, error) {
	state, err := n.client.Status(ctx)
	if err != nil {
		return netip.Addr{}, err
	}
	for _, peer := range state.Peer {
		if !strings.EqualFold(peer.DNSName, name+".") || len(peer.TailscaleIPs) == 0 {
			continue
		}
		ctx, cancel := context.WithTimeout(ctx, 4*probeInterval)
		defer cancel()
		if pong, err := n.client.Ping(ctx, peer.TailscaleIPs[0], tailcfg.PingDisco); err != nil || pong.Err != "" {
			return netip.Addr{}, fmt.Errorf("%s does not answer on the tailnet", name)
		}
		return peer.TailscaleIPs[0], nil
	}
	return netip.Addr{}, fmt.Errorf("this node cannot see %s: both must be on one tailnet, whose access rules let this one reach port 443 there", name)
}

// OnThisMachine reports whether the machine itself seems to be on a tailnet,
// as it is when the Tailscale app runs.
func OnThisMachine() bool {
	addrs, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(addrs, func(addr net.Addr) bool {
		prefix, err := netip.ParsePrefix(addr.String())
		return err == nil && tsaddr.IsTailscaleIP(prefix.Addr())
	})
}
