// Package grants runs a driver for each grant that is in use on a desktop. The
// relay keeps the grants, and each request brings its grant's terms, so a
// desktop stores nothing but what was done. An unused grant costs it nothing.
package grants

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/home"
	"github.com/tailgate-dev/tailgate/internal/httpx"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
	"github.com/tailgate-dev/tailgate/internal/watch"
	"github.com/tailgate-dev/tailgate/share/driver"
	"github.com/tailgate-dev/tailgate/share/internal/proc"
)

const (
	// maxInUse is how many grants a desktop serves at once. Each may be a browser.
	maxInUse = 32

	// Folders in the home.
	stateFolder = "drivers"
	claimFolder = "claims"
)

// Apps are a desktop's, as its shelf has them.
type Apps interface {
	Card(name string) (api.AppCard, error)
	Connect(ctx context.Context, name, origin string) (net.Conn, error)
}

// Config is what a Host needs. Only Drivers is optional.
type Config struct {
	DB   *sqlite.DB
	Home home.Dir
	Apps Apps
	// Drivers are offered beside those that are built in.
	Drivers []driver.Module
	// Marker is carried by every process that this run starts.
	Marker string
	Log    *slog.Logger
}

// Host is safe for concurrent use.
type Host struct {
	cfg     Config
	begun   watch.Keys[struct{}]
	running sync.WaitGroup

	mu   sync.Mutex
	byID map[string]*grant
}

// Open ends the drivers that a killed run left behind, and removes their files.
func Open(cfg Config) (*Host, error) {
	if err := cfg.DB.Migrate("grants", migrations); err != nil {
		return nil, err
	}
	proc.Reap(cfg.Home.Path(claimFolder))
	removeLeftovers(cfg.Home.Path(stateFolder))
	h := &Host{cfg: cfg, byID: map[string]*grant{}}
	h.forgetOldActions()
	return h, nil
}

// removeLeftovers empties dir, and looks again later: a browser's helpers outlive it by a moment, and write as they exit.
func removeLeftovers(dir string) {
	entries, _ := os.ReadDir(dir) // no folder, no leftovers
	for _, entry := range entries {
		remove := func() { _ = os.RemoveAll(filepath.Join(dir, entry.Name())) } // or at the next start
		remove()
		time.AfterFunc(time.Second, remove)
		time.AfterFunc(stopTimeout, remove)
	}
}

// Close ends every driver. No request may be under way.
func (h *Host) Close() {
	h.End(h.InUse())
	h.running.Wait()
}

// InUse returns the ids of the grants that have a driver here.
func (h *Host) InUse() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Sorted(maps.Keys(h.byID))
}

// Watch starts watching for grants that come into use.
func (h *Host) Watch() *watch.Watcher[struct{}] { return h.begun.Watch() }

// End cancels the work of those of ids that are grants, and returns once their processes are gone.
func (h *Host) End(ids []string) {
	var ending []*grant
	h.mu.Lock()
	for _, id := range ids {
		if g, ok := h.byID[id]; ok {
			g.end()
			ending = append(ending, g)
		}
	}
	h.mu.Unlock()
	for _, g := range ending {
		<-g.gone
	}
}

// Routes returns what a relay may ask about grants, and the grants' own route.
func (h *Host) Routes() []httpx.Route {
	isRelay := func(c api.Caller) bool { return c.Kind == api.Relay }
	return []httpx.Route{
		{Pattern: "POST " + api.GrantCheckPath, Allow: isRelay, Handle: httpx.JSON(h.check)},
		{Pattern: "POST " + api.GrantLogPath + "{id}", Allow: isRelay, Handle: h.serveLog},
		{Pattern: api.GrantRoutes, Allow: func(c api.Caller) bool { return c.Kind == api.Grant }, Handle: h.serve},
	}
}

// check tells the owner, before a grant is made, what its agent would otherwise find out.
func (h *Host) check(_ api.Caller, req api.GrantRequest) (struct{}, error) {
	card, err := h.cfg.Apps.Card(req.App)
	if err != nil {
		return struct{}{}, err
	}
	module, err := h.module(req.Driver, req.App)
	if err == nil && module.Check != nil {
		err = module.Check(h.env(), driver.App{Name: req.App, ReadOnly: req.ReadOnly, Origin: mainOrigin(card)})
	}
	if err != nil && api.CodeOf(err) == "" {
		err = api.DriverUnavailable.Errorf("The driver is unavailable on the app's desktop: %v.", err)
	}
	return struct{}{}, err
}

func (h *Host) serve(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	var call api.GrantCall
	if err := json.Unmarshal([]byte(r.Header.Get(api.GrantHeader)), &call); err != nil {
		return api.InvalidRequest.Errorf("The grant's terms are missing.")
	}
	r.Header.Del(api.GrantHeader)
	r.Header.Del(api.CallerHeader)
	g, err := h.use(caller, call)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(g.life, cancel)()
	d, err := g.await(ctx)
	if err != nil {
		return shown(err)
	}
	d.Forward(call.Session, w, r.WithContext(ctx))
	return nil
}

// use returns a grant, which it takes up if this is its first request.
func (h *Host) use(caller api.Caller, call api.GrantCall) (*grant, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if g, ok := h.byID[caller.ID]; ok {
		return g, nil
	}
	if len(h.byID) >= maxInUse {
		return nil, api.LimitReached.Errorf("The app's desktop serves its limit of %d grants. Ask the owner to revoke one.", maxInUse)
	}
	g := newGrant(h, caller, call)
	if _, err := g.app.card(); err != nil {
		g.end()
		return nil, err
	}
	h.byID[g.id] = g
	h.begun.Mark(struct{}{})
	h.running.Go(func() {
		defer close(g.gone)
		g.run(time.Now().Add(call.Left))
		h.forgetOldActions()
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.byID, g.id)
	})
	return g, nil
}

// shown returns what a remote agent may know of why it has no driver.
func shown(err error) error {
	reason := "it could not start; the desktop's log has the cause"
	if unavailable, ok := errors.AsType[*driver.UnavailableError](err); ok {
		reason = unavailable.Reason
	}
	return api.DriverUnavailable.Errorf("The driver is unavailable: %s.", reason)
}
