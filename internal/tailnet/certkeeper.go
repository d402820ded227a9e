package tailnet

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// certStall is how long a fetch may take before that is a problem. Let's
// Encrypt usually needs under a minute.
const certStall = 90 * time.Second

// certState is what is known of the node's certificate.
type certState struct {
	leaf     *x509.Certificate // the one being served, if any
	err      error             // why the last fetch failed
	fetching time.Time         // when the fetch under way began, if one is
}

func (s certState) serves(name string, now time.Time) bool {
	return s.leaf != nil && s.leaf.VerifyHostname(name) == nil && inDate(s.leaf, now)
}

func (s certState) problem(now time.Time) string {
	switch {
	case s.err != nil:
		return s.err.Error()
	case !s.fetching.IsZero() && now.Sub(s.fetching) > certStall:
		return "the HTTPS certificate is taking unusually long to arrive: " +
			"check that this computer can reach letsencrypt.org; Tailgate keeps trying"
	case s.leaf != nil && s.leaf.NotAfter.Sub(now) < s.leaf.NotAfter.Sub(s.leaf.NotBefore)/10:
		return fmt.Sprintf("the HTTPS certificate ends on %s and has not been renewed: "+
			"renew it if it is your own, or else check that this computer can reach letsencrypt.org",
			s.leaf.NotAfter.Format(time.DateOnly))
	}
	return ""
}

func inDate(leaf *x509.Certificate, now time.Time) bool {
	return !now.Before(leaf.NotBefore) && now.Before(leaf.NotAfter)
}

// certKeeper fetches the certificate ahead of the first handshake, and again
// whenever its source says to. A failed fetch leaves the last good one in use.
// Only forHandshake may be called from more than one goroutine.
type certKeeper struct {
	source  certSource
	current atomic.Pointer[tls.Certificate]
	// results carries the outcome of each fetch, to be handed to settle.
	results chan certResult
	fetches sync.WaitGroup

	state certState
	name  string
	due   time.Time
}

func newCertKeeper(source certSource) *certKeeper {
	return &certKeeper{source: source, results: make(chan certResult, 1)}
}

// tend starts a fetch if one is due and none is under way.
func (k *certKeeper) tend(ctx context.Context, name string, now time.Time) {
	if !k.state.fetching.IsZero() || (name == k.name && now.Before(k.due)) {
		return
	}
	k.name, k.state.fetching = name, now
	k.fetches.Go(func() { k.results <- k.source.fetch(ctx, name) })
}

func (k *certKeeper) settle(result certResult, now time.Time) {
	k.state.fetching, k.state.err = time.Time{}, result.err
	// By the wall clock, which unlike the monotonic one runs while a laptop sleeps.
	k.due = now.Round(0).Add(result.again)
	if result.err == nil {
		k.state.leaf = result.cert.Leaf
		k.current.Store(result.cert)
	}
}

// wait returns once the fetch under way, whose context must have ended, has too.
func (k *certKeeper) wait() { k.fetches.Wait() }

func (k *certKeeper) forHandshake(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if cert := k.current.Load(); cert != nil {
		return cert, nil
	}
	return nil, errors.New("this node has no certificate yet")
}
