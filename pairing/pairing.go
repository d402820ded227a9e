// Package pairing decides who is calling. It issues a relay's credentials,
// keeps only hashes of their secrets, and ends the work of a credential within
// a second of its expiry.
package pairing

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/httpx"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
)

const (
	maxCredentials = 20_000
	sweepInterval  = 500 * time.Millisecond
	// deadRetention is how long a dead credential is remembered, so that its
	// holder can be told what became of it.
	deadRetention = 30 * 24 * time.Hour
)

// Config is what an Authority needs.
type Config struct {
	DB *sqlite.DB
	// Addresses returns the relay's current addresses, for links.
	Addresses func() api.Addresses
	Log       *slog.Logger
}

// Authority holds the credentials of one relay.
type Authority struct {
	cfg      Config
	signer   signer
	failures limiter
	stop     context.CancelFunc
	sweeper  sync.WaitGroup

	mu       sync.RWMutex
	byID     map[string]*entry
	bySecret map[string]*entry // by hash
}

// entry is a credential in memory.
type entry struct {
	credential
	life context.Context // ends with the credential
	end  context.CancelFunc
}

// Open loads the credentials in cfg.DB.
func Open(cfg Config) (*Authority, error) {
	if err := cfg.DB.Migrate("pairing", migrations); err != nil {
		return nil, err
	}
	signer, err := loadSigner(cfg.DB)
	if err != nil {
		return nil, fmt.Errorf("loading the signing key: %w", err)
	}
	stored, err := loadCredentials(cfg.DB)
	if err != nil {
		return nil, fmt.Errorf("loading credentials: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	a := &Authority{cfg: cfg, signer: signer, stop: stop, byID: map[string]*entry{}, bySecret: map[string]*entry{}}
	for _, c := range stored {
		a.rememberLocked(c)
	}
	a.sweeper.Go(func() { a.sweepUntil(ctx) })
	return a, nil
}

// Close stops the Authority's background work.
func (a *Authority) Close() {
	a.stop()
	a.sweeper.Wait()
}

// Routes returns the routes that issue and redeem credentials.
func (a *Authority) Routes() []httpx.Route {
	return []httpx.Route{
		{Pattern: "POST /v1/pair", Allow: api.Anyone, Handle: httpx.JSON(a.pair)},
		{Pattern: "POST /v1/token", Allow: api.Anyone, Handle: httpx.JSON(a.refresh)},
		{Pattern: "GET /v1/me", Allow: api.Known, Handle: serveCaller},
		{Pattern: "POST /v1/pairing-codes", Allow: api.Admin, Handle: httpx.JSON(a.issueCode)},
		{Pattern: "POST /v1/tokens", Allow: api.Admin, Handle: httpx.JSON(a.issueToken)},
	}
}

func serveCaller(w http.ResponseWriter, _ *http.Request, caller api.Caller) error {
	return httpx.WriteJSON(w, caller)
}

// Authenticate returns the holder of a bearer token, and a context that ends
// when the credential behind the token does, which may be long after the token.
func (a *Authority) Authenticate(token string, from api.Source) (api.Caller, context.Context, error) {
	if token = strings.TrimSpace(token); token == "" {
		return api.Caller{}, nil, api.Unauthenticated.Errorf("This needs a credential. Pair this device with `tailgate pair`, or send a token from `tailgate token create`.")
	}
	id, err := a.signer.verify(token)
	if err != nil {
		return api.Caller{}, nil, a.refuse(from, err)
	}
	a.mu.RLock()
	defer a.mu.RUnlock()
	e, ok := a.byID[id]
	if !ok {
		return api.Caller{}, nil, a.refuse(from, errNotIssued())
	}
	if err := e.usableFrom(from, sqlite.Now()); err != nil {
		return api.Caller{}, nil, a.refuse(from, err)
	}
	return e.caller(from), e.life, nil
}

// saveLocked stores credentials, all or none, and then lets them take effect.
func (a *Authority) saveLocked(credentials ...credential) error {
	statements := make([]sqlite.Statement, len(credentials))
	for i, c := range credentials {
		statements[i] = c.upsert()
	}
	if err := a.cfg.DB.Write(statements...); err != nil {
		return fmt.Errorf("saving a credential: %w", err)
	}
	for _, c := range credentials {
		a.rememberLocked(c)
	}
	return nil
}

func (a *Authority) rememberLocked(c credential) {
	e, ok := a.byID[c.ID]
	if !ok {
		e = new(entry)
		e.life, e.end = context.WithCancel(context.Background())
		a.byID[c.ID] = e
	}
	delete(a.bySecret, e.SecretHash)
	e.credential = c
	if c.SecretHash != "" {
		a.bySecret[c.SecretHash] = e
	}
}

// issue stores a new credential in the name of issuer. A ttl of zero is for good.
func (a *Authority) issue(issuer api.Caller, c credential, ttl time.Duration) (credential, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.byID) >= maxCredentials {
		return c, api.LimitReached.Errorf("This relay holds its limit of %d credentials. Each is forgotten 30 days after it ends.", maxCredentials)
	}
	c.ID, c.Issuer, c.CreatedAt = newID(c.Kind), issuer.ID, sqlite.Now()
	if ttl > 0 {
		c.ExpiresAt = c.CreatedAt.Add(ttl).Truncate(time.Millisecond)
	}
	return c, a.saveLocked(c)
}

// sweepUntil polls the wall clock, since timers stand still while a laptop sleeps.
func (a *Authority) sweepUntil(ctx context.Context) {
	tick := time.NewTicker(sweepInterval)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			a.sweep(sqlite.Now())
		case <-ctx.Done():
			return
		}
	}
}

func (a *Authority) sweep(now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for id, e := range a.byID {
		ended, dead := e.endedAt(now)
		if !dead {
			continue
		}
		e.end()
		if now.Sub(ended) > deadRetention && a.cfg.DB.Append(e.deletion()) == nil {
			delete(a.byID, id)
			delete(a.bySecret, e.SecretHash)
		}
	}
}
