package tailnet

import (
	"context"
	"crypto/tls"
	"fmt"
	"strings"
	"time"

	"tailscale.com/client/local"
)

const (
	rereadInterval = time.Second

	issueTimeout = 5 * time.Minute
	// renewInterval is how often Tailscale gets the chance to renew.
	renewInterval = time.Hour
	// Let's Encrypt allows five failures an hour for a name. Waiting 1, 4, 16
	// and then 60 minutes spends four.
	firstRetry  = time.Minute
	retryGrowth = 4
	lastRetry   = time.Hour
)

// A certSource supplies the certificate for a name, one fetch at a time.
type certSource interface {
	fetch(ctx context.Context, name string) certResult
}

type certResult struct {
	cert  *tls.Certificate
	err   error         // the cause and the next step, for the user
	again time.Duration // how soon to fetch again
}

// certFiles is the user's own certificate.
type certFiles struct{ cert, key string }

func (f certFiles) fetch(_ context.Context, name string) certResult {
	cert, err := f.load()
	if err == nil && cert.Leaf.VerifyHostname(name) != nil {
		err = fmt.Errorf("the certificate in %s is for [%s], not %s: replace it with one for that name, or change --hostname",
			f.cert, strings.Join(cert.Leaf.DNSNames, ", "), name)
	}
	return certResult{cert, err, rereadInterval}
}

func (f certFiles) load() (*tls.Certificate, error) {
	cert, err := tls.LoadX509KeyPair(f.cert, f.key)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s with %s (%w): give --tls-cert a PEM certificate and --tls-key its private key",
			f.cert, f.key, err)
	}
	if leaf := cert.Leaf; !inDate(leaf, time.Now()) {
		return nil, fmt.Errorf("the certificate in %s is valid only from %s to %s: renew it, or check this computer's clock",
			f.cert, leaf.NotBefore.Format(time.DateOnly), leaf.NotAfter.Format(time.DateOnly))
	}
	return &cert, nil
}

// certIssuer gets certificates from Let's Encrypt through Tailscale, which
// keeps them on disk and renews them when asked for one that is getting old.
type certIssuer struct {
	pair  func(ctx context.Context, name string) (certPEM, keyPEM []byte, err error)
	retry time.Duration // the wait after the last failure; zero after a success
}

func (i *certIssuer) fetch(ctx context.Context, name string) certResult {
	cert, err := i.issue(ctx, name)
	if err == nil {
		i.retry = 0
		return certResult{cert: cert, again: renewInterval}
	}

	i.retry = min(max(i.retry*retryGrowth, firstRetry), lastRetry)
	again, advice := i.retry, "check that this computer can reach letsencrypt.org"
	if after, limited := local.RateLimitRetryAfter(err); limited {
		again, advice = max(after, lastRetry), "wait for Let's Encrypt's limit to pass, or choose another --hostname"
	}
	return certResult{again: again, err: fmt.Errorf("cannot get an HTTPS certificate for %s (%w): %s; Tailgate tries again at %s",
		name, err, advice, time.Now().Add(again).Format("15:04 on 2 Jan"))}
}

func (i *certIssuer) issue(ctx context.Context, name string) (*tls.Certificate, error) {
	ctx, cancel := context.WithTimeout(ctx, issueTimeout)
	defer cancel()
	certPEM, keyPEM, err := i.pair(ctx, name)
	if err != nil {
		return nil, err
	}
	cert, err := tls.X509KeyPair(certPEM, keyPEM)
	return &cert, err
}
