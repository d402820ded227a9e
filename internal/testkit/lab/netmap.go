package lab

import (
	"context"
	"slices"
	"strings"
	"time"

	"tailscale.com/tailcfg"
	"tailscale.com/tstest/integration/testcontrol"
	"tailscale.com/util/mak"
)

// keepAlive is well inside the two minutes after which a node hangs up.
const keepAlive = 50 * time.Second

// serveMap takes a node's report on itself, or streams the tailnet to it.
func (c *control) serveMap(ctx context.Context, w testcontrol.MapStreamWriter, req *tailcfg.MapRequest) {
	var s *session
	c.edit(func() { s = c.recordLocked(req) })
	if s == nil || !req.Stream {
		return
	}
	defer c.edit(func() { s.streams-- })

	for {
		netmap, changed := c.netmap(req)
		if netmap == nil || w.SendMapMessage(netmap) != nil {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(keepAlive):
		}
	}
}

// recordLocked notes what req says of its sender. It returns nil for a stranger.
func (c *control) recordLocked(req *tailcfg.MapRequest) *session {
	node := c.registry.Node(req.NodeKey)
	if node == nil {
		return nil
	}
	s := c.sessions[node.ID]
	if s == nil || s.key != node.Key {
		s = &session{hostname: node.Hostinfo.Hostname(), key: node.Key}
		c.sessions[node.ID] = s
	}
	if req.Stream {
		s.streams++
		return s
	}

	node.DiscoKey, node.Endpoints = req.DiscoKey, req.Endpoints
	if info := req.Hostinfo; info != nil {
		if os := c.machineLocked(s.hostname).os; os != "" {
			info.OS = os
		}
		if info.NetInfo != nil && info.NetInfo.PreferredDERP != 0 {
			node.HomeDERP = info.NetInfo.PreferredDERP
		}
		node.Hostinfo = info.View()
	}
	c.registry.UpdateNode(node)
	return s
}

// netmap returns the tailnet as req's sender should see it, or nil to hang up,
// and a channel closed when that may have changed.
func (c *control) netmap(req *tailcfg.MapRequest) (*tailcfg.MapResponse, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	res, err := c.registry.MapResponse(req)
	if c.down || err != nil || res == nil || !c.describeLocked(res.Node) {
		return nil, nil
	}
	res.Peers = slices.DeleteFunc(res.Peers, func(peer *tailcfg.Node) bool {
		return !c.describeLocked(peer) || !peer.MachineAuthorized
	})
	res.Domain = Domain
	res.ControlTime = new(time.Now())

	hostname := c.sessions[res.Node.ID].hostname
	res.DNSConfig = &tailcfg.DNSConfig{Proxied: !c.opts.NoMagicDNS}
	if !c.opts.NoHTTPS {
		res.DNSConfig.CertDomains = []string{strings.TrimSuffix(res.Node.Name, ".")}
	}
	res.Node.Capabilities = nil //nolint:staticcheck // The registry still fills it, and would allow Funnel regardless.
	if !c.opts.NoFunnel {
		for _, right := range []tailcfg.NodeCapability{tailcfg.CapabilityHTTPS, tailcfg.NodeAttrFunnel, tailcfg.CapabilityFunnelPorts + "?ports=443,8443,10000"} {
			mak.Set(&res.Node.CapMap, right, nil)
		}
	}
	if c.opts.FlowLogs && !c.machineLocked(hostname).peer {
		mak.Set(&res.Node.CapMap, tailcfg.CapabilityDataPlaneAuditLogs, nil)
	}
	return res, c.changed
}

// describeLocked adds what the admin console knows of node. It reports false
// for a key that has not signed in yet, or has been replaced.
func (c *control) describeLocked(node *tailcfg.Node) bool {
	s := c.sessions[node.ID]
	if s == nil || s.key != node.Key {
		return false
	}
	if name := c.machineLocked(s.hostname).renamed; name != "" {
		node.Name = name + "." + Domain + "."
	}
	node.KeyExpiry = s.expiry
	node.Online = new(s.streams > 0)
	node.MachineAuthorized = !c.opts.Approval || c.machineLocked(s.hostname).approved
	return true
}
