package daemon

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/config"
	"github.com/tailgate-dev/tailgate/internal/home"
)

// LastingAddresses returns those of a stopped relay that do not depend on its
// computer. Only the control server knows the node's name, so the node runs for
// a moment, serving nothing. The caller holds the home's lock.
func LastingAddresses(ctx context.Context, dir home.Dir, cfg config.Config, authKey string) (_ api.Addresses, err error) {
	d := &Daemon{opts: Options{Home: dir, Config: cfg, AuthKey: authKey}, local: "http://" + DefaultListen}
	if d.public, err = parsePublicURL(cfg.PublicURL); err != nil || !cfg.Tailnet.Enabled {
		return d.addresses(), err
	}
	if d.node, err = d.startNode(); err != nil {
		return api.Addresses{}, err
	}
	defer d.node.Close()
	for {
		status, changed := d.node.Status()
		if addresses := d.addresses(); addresses.Tailnet != "" && !addresses.TailnetUnsure {
			return addresses, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return api.Addresses{}, fmt.Errorf("it could not get on the tailnet (%s); run `tailgate up` until it is there, then try again",
				cmp.Or(status.Problem, "at the step "+string(status.Step)))
		}
	}
}
