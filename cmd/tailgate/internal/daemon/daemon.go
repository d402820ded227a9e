// Package daemon is the process behind `tailgate up`: it wires a relay, a
// desktop, their listeners and the tailnet node together.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/config"
	"github.com/tailgate-dev/tailgate/internal/home"
	"github.com/tailgate-dev/tailgate/internal/httpx"
	"github.com/tailgate-dev/tailgate/internal/tailnet"
	"github.com/tailgate-dev/tailgate/internal/tunnel"
	"github.com/tailgate-dev/tailgate/relay"
	"github.com/tailgate-dev/tailgate/share"
)

// Options say how to run.
type Options struct {
	Home home.Dir
	// Config is the home's config, with the command line's flags laid over it.
	Config config.Config
	// Projects are folders to add to the config.
	Projects []string
	AuthKey  string
	Log      *slog.Logger
}

// Daemon is a running Tailgate.
type Daemon struct {
	opts          Options
	name          string
	local, public string // base URLs
	relay         *relay.Relay
	desktop       *share.Desktop

	ctx     context.Context // of everything that serves
	fail    context.CancelCauseFunc
	serving sync.WaitGroup
	closers []func() error // run in reverse, once serving has ended

	mu   sync.Mutex
	node *tailnet.Node
}

// Start takes the home and begins to serve. The caller must Close the Daemon.
func Start(ctx context.Context, opts Options) (*Daemon, error) {
	d := &Daemon{opts: opts, name: cmp.Or(opts.Config.Name, machineName())}
	d.ctx, d.fail = context.WithCancelCause(ctx)
	if err := d.start(); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// start checks all that is likely to fail before it changes the config.
func (d *Daemon) start() (err error) {
	if d.public, err = parsePublicURL(d.opts.Config.PublicURL); err != nil {
		return err
	}
	lock, err := d.opts.Home.Lock()
	if err != nil {
		return err
	}
	d.closers = append(d.closers, lock.Close)
	local, err := listen(d.ctx, d.opts.Config.Listen)
	if err != nil {
		return err
	}
	d.local = baseURL(local.Addr())
	d.closeLater(local)
	socket, err := lock.Listen(d.ctx)
	if err != nil {
		return err
	}
	d.closeLater(socket)

	if err := d.addProjects(); err != nil {
		return err
	}
	if d.relay, err = relay.Open(relay.Config{Dir: string(d.opts.Home), Addresses: d.addresses, Log: d.opts.Log}); err != nil {
		return err
	}
	d.closers = append(d.closers, d.relay.Close)
	if d.desktop, err = share.Open(share.Config{Dir: string(d.opts.Home), Log: d.opts.Log}); err != nil {
		return err
	}
	d.closers = append(d.closers, d.desktop.Close)
	if err := d.attachDesktop(); err != nil {
		return err
	}
	if err := d.startTailnet(); err != nil {
		return err
	}
	d.serve(local, d.relay.Handler(localSource))
	d.serve(socket, d.socketHandler())
	return nil
}

func (d *Daemon) addProjects() error {
	if len(d.opts.Projects) == 0 {
		return nil
	}
	return config.Edit(d.ctx, d.opts.Home, func(c *config.Config) error {
		for _, dir := range d.opts.Projects {
			if _, err := c.AddProject(dir); err != nil {
				return err
			}
		}
		return nil
	})
}

// attachDesktop joins the desktop to the relay, and waits until it is listed.
func (d *Daemon) attachDesktop() error {
	link, streams := tunnel.Pipe()
	listed := make(chan struct{})
	d.run(func() error { return d.desktop.Serve(d.ctx, streams) })
	d.run(func() error {
		return d.relay.Attach(d.ctx, d.desktop.ID(), d.name, link, sync.OnceFunc(func() { close(listed) }))
	})
	select {
	case <-listed:
		return nil
	case <-d.ctx.Done():
		return context.Cause(d.ctx)
	}
}

// run starts a part that the daemon cannot do without.
func (d *Daemon) run(part func() error) {
	d.serving.Go(func() {
		if err := part(); err != nil {
			d.fail(err)
		}
	})
}

func (d *Daemon) serve(ln net.Listener, handler http.Handler) {
	d.run(func() error { return httpx.Serve(d.ctx, ln, handler, d.opts.Log) })
}

// closeLater closes a listener that may never get as far as being served.
func (d *Daemon) closeLater(ln net.Listener) {
	d.closers = append(d.closers, func() error {
		_ = ln.Close() // serving closes it too
		return nil
	})
}

// Context ends when the daemon has to stop.
func (d *Daemon) Context() context.Context { return d.ctx }

// Close stops everything. It returns what made the daemon stop, if that was a failure.
func (d *Daemon) Close() error {
	d.fail(nil)
	d.serving.Wait()
	var errs []error
	if cause := context.Cause(d.ctx); !errors.Is(cause, context.Canceled) {
		errs = append(errs, cause)
	}
	for _, closer := range slices.Backward(d.closers) {
		if err := closer(); err != nil {
			errs = append(errs, fmt.Errorf("stopping: %w", err))
		}
	}
	return errors.Join(errs...)
}

func (d *Daemon) addresses() api.Addresses {
	addresses := api.Addresses{Local: d.local, Public: d.public}
	if status, _, on := d.Tailnet(); on && status.Step == tailnet.StepReady {
		addresses.Tailnet = "https://" + strings.ToLower(status.Name)
	}
	return addresses
}

func machineName() string {
	name, _ := os.Hostname()
	name, _, _ = strings.Cut(name, ".")
	return cmp.Or(name, "desktop")
}
