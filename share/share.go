// Package share is the desktop side of Tailgate: the authority over what runs
// on one machine. It opens no port. Whatever its relay asks, it starts only
// the agents in its own config, and only in that config's projects.
package share

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/home"
	"github.com/tailgate-dev/tailgate/internal/httpx"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
	"github.com/tailgate-dev/tailgate/share/internal/catalog"
	"github.com/tailgate-dev/tailgate/share/internal/proc"
	"github.com/tailgate-dev/tailgate/share/internal/rpc"
	"github.com/tailgate-dev/tailgate/share/internal/session"
)

//go:embed migrations
var migrations embed.FS

// reloadInterval is how soon an edit by hand, or a newly installed agent, is listed.
const reloadInterval = 3 * time.Second

// Config is what a Desktop needs. Every field is required.
type Config struct {
	// Dir is the folder of config.toml and of the desktop's database.
	Dir string
	Log *slog.Logger
}

// Desktop runs sessions, whether or not a relay is connected.
type Desktop struct {
	log      *slog.Logger
	db       *sqlite.DB
	catalog  *catalog.Catalog
	sessions *session.Manager
	stop     context.CancelFunc
	reloader sync.WaitGroup
}

// Open loads a desktop's state, creating it if need be.
func Open(cfg Config) (*Desktop, error) {
	dir := home.Dir(cfg.Dir)
	db, err := sqlite.Open(dir.Path("desktop.db"))
	if err != nil {
		return nil, err
	}
	identity, err := loadIdentity(db)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	d := &Desktop{log: cfg.Log, db: db}
	d.catalog = &catalog.Catalog{Home: dir, HostID: api.HostID(identity), Marker: "TAILGATE_RUN=" + rand.Text(), Log: cfg.Log}
	d.sessions, err = session.Open(session.Config{DB: db, HostID: d.ID(), Resolve: d.catalog.Resolve, Launch: d.catalog.Launch, Log: cfg.Log})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	ctx, stop := context.WithCancel(context.Background())
	d.stop = stop
	d.reloader.Go(func() { d.reloadUntil(ctx) })
	return d, nil
}

func loadIdentity(db *sqlite.DB) (string, error) {
	if err := db.Migrate("desktop", migrations); err != nil {
		return "", err
	}
	secret, found, err := sqlite.One(db, sqlite.SQL(`SELECT secret FROM identity`), sqlite.Column[string])
	if err == nil && !found {
		secret = rand.Text() + rand.Text()
		err = db.Write(sqlite.SQL(`INSERT INTO identity VALUES (?)`, secret))
	}
	if err != nil {
		return "", fmt.Errorf("loading the desktop's identity: %w", err)
	}
	return secret, nil
}

// ID returns the desktop's id, which never changes.
func (d *Desktop) ID() string { return d.catalog.HostID }

// Catalog reads the config again, and returns what may be started.
func (d *Desktop) Catalog() api.Catalog { return d.catalog.Listing() }

func (d *Desktop) reloadUntil(ctx context.Context) {
	for {
		select {
		case <-time.After(reloadInterval):
			d.catalog.Reload()
		case <-ctx.Done():
			return
		}
	}
}

// Close ends the agents and all that they started. Serve must have returned.
func (d *Desktop) Close() error {
	d.stop()
	d.reloader.Wait()
	d.sessions.Close()
	proc.Sweep(d.catalog.Marker)
	return d.db.Close()
}

// Serve answers the relay at the other end of a tunnel, until either ends.
// The relay is trusted to say who is calling.
func (d *Desktop) Serve(ctx context.Context, tunnel net.Listener) error {
	mux := http.NewServeMux()
	wire := rpc.Server{Sessions: d.sessions, Log: d.log}
	readers := api.Holding(api.SessionsRead)
	for _, route := range []httpx.Route{
		{Pattern: "GET " + api.FeedPath, Allow: isRelay, Handle: d.serveFeed},
		{Pattern: "GET " + api.RPCPath, Allow: readers, Handle: wire.ServeSocket},
		{Pattern: "POST " + api.RPCPath, Allow: readers, Handle: wire.ServePost},
	} {
		mux.Handle(route.Pattern, httpx.Handler(d.log, func(w http.ResponseWriter, r *http.Request) error {
			var caller api.Caller
			if err := json.Unmarshal([]byte(r.Header.Get(api.CallerHeader)), &caller); err != nil {
				return api.Unauthenticated.Errorf("The relay did not say who is calling.")
			}
			return route.Serve(w, r, caller)
		}))
	}
	return httpx.Serve(ctx, tunnel, mux, d.log)
}

func isRelay(c api.Caller) bool { return c.Kind == api.Relay }
