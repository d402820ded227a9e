package daemon

import (
	"net/http"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/config"
	"github.com/tailgate-dev/tailgate/internal/tailnet"
)

// startTailnet joins if the options say to, and otherwise remembers that they do not.
func (d *Daemon) startTailnet() error {
	if d.opts.Config.Tailnet.Enabled {
		return d.JoinTailnet()
	}
	if stored, err := config.Load(d.opts.Home); err != nil || !stored.Tailnet.Enabled {
		return err
	}
	return d.remember(d.opts.Config.Tailnet)
}

// JoinTailnet starts the tailnet node and serves on it, now and in later runs.
// It must not be called twice, or during Close.
func (d *Daemon) JoinTailnet() error {
	settings := d.opts.Config.Tailnet
	settings.Enabled = true
	node, err := tailnet.Start(tailnet.Config{
		Dir: d.opts.Home.Path("tailnet"), Hostname: settings.Hostname, ControlURL: settings.ControlURL,
		AuthKey: d.opts.AuthKey, CertFile: settings.TLSCert, KeyFile: settings.TLSKey, Log: d.opts.Log,
	})
	if err != nil {
		return err
	}
	d.closers = append(d.closers, node.Close)
	ln, err := node.ListenHTTPS()
	if err != nil {
		return err
	}
	d.mu.Lock()
	d.node = node
	d.mu.Unlock()
	d.serve(ln, d.relay.Handler(func(r *http.Request) (api.Source, error) {
		peer, err := node.WhoIs(r.Context(), r.RemoteAddr)
		if err != nil {
			return api.Source{}, api.Forbidden.Errorf("The tailnet does not say which node this is. Reconnect Tailscale, and try again.")
		}
		return api.Source{Door: api.DoorTailnet, Addr: remoteIP(r), NodeID: peer.NodeID, NodeName: peer.Name}, nil
	}))
	return d.remember(settings)
}

func (d *Daemon) remember(settings config.Tailnet) error {
	return config.Edit(d.ctx, d.opts.Home, func(c *config.Config) error {
		c.Tailnet = settings
		return nil
	})
}

// Tailnet returns the node's status and a channel that closes when that
// changes, if there is a node.
func (d *Daemon) Tailnet() (status tailnet.Status, changed <-chan struct{}, on bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.node != nil {
		status, changed = d.node.Status()
	}
	return status, changed, d.node != nil
}
