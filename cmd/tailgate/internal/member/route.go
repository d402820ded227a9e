package member

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/home"
	"github.com/tailgate-dev/tailgate/internal/httpx"
	"github.com/tailgate-dev/tailgate/internal/tailnet"
)

const (
	dialTimeout = 8 * time.Second
	callTimeout = 20 * time.Second
)

// Route is the way from a desktop to its relay. It is an http.RoundTripper
// that sends the host token with each request.
type Route struct {
	// Node is nil if the relay is dialled directly.
	Node *tailnet.Node

	membership Membership
	transport  *http.Transport
}

// Open starts the desktop's node, if it has one. The caller must close the Route.
func (m Membership) Open(dir home.Dir, authKey string, log *slog.Logger) (*Route, error) {
	r := &Route{membership: m, transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig:     trusting(m.Pin),
		TLSHandshakeTimeout: dialTimeout,
		DisableKeepAlives:   true, // a kept connection is mostly a dead one, after sleep or a restart
	}}
	if m.Node == nil {
		return r, nil
	}
	// Each relay gets a node of its own, since another may be on another tailnet.
	relay := sha256.Sum256([]byte(m.Node.ControlURL + " " + m.URL))
	node, err := tailnet.Start(tailnet.Config{
		Dir:      filepath.Join(dir.Path(nodesDir), fmt.Sprintf("%x", relay[:4])),
		Hostname: m.Node.Hostname, ControlURL: m.Node.ControlURL, AuthKey: authKey, DialOnly: true, Log: log,
	})
	if err != nil {
		return nil, err
	}
	r.Node, r.transport.Proxy = node, nil
	r.transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, dialTimeout)
		defer cancel()
		return node.Dial(ctx, network, address)
	}
	return r, nil
}

// Close stops the node.
func (r *Route) Close() error {
	r.transport.CloseIdleConnections()
	if r.Node == nil {
		return nil
	}
	return r.Node.Close()
}

// RoundTrip implements http.RoundTripper. It goes to the relay or nowhere, so
// that no redirect can lead the token astray.
func (r *Route) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme+"://"+req.URL.Host != r.membership.URL {
		return nil, fmt.Errorf("%s redirects elsewhere; check the relay's --public-url", r.membership.URL)
	}
	if r.membership.Token != "" {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+r.membership.Token)
	}
	return r.transport.RoundTrip(req)
}

// Call makes one request of the relay.
func (r *Route) Call(ctx context.Context, method, path string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return r.Explain(httpx.Call(ctx, r, method, r.membership.URL+path, in, out))
}

// Explain names the hop that a failure to reach the relay lies with.
func (r *Route) Explain(err error) error {
	if err == nil || api.CodeOf(err) != "" {
		return err
	}
	if r.Node != nil {
		if status, _ := r.Node.Status(); status.Step != tailnet.StepReady {
			return fmt.Errorf("this desktop is not on the tailnet yet, so it cannot reach the relay at %s", r.membership.URL)
		}
	}
	return fmt.Errorf("cannot reach the relay at %s (%w); check that it runs, and the network between", r.membership.URL, err)
}

// PinOf returns the pin of a certificate's key.
func PinOf(cert *x509.Certificate) string {
	sum := sha256.Sum256(cert.RawSubjectPublicKeyInfo)
	return base64.StdEncoding.EncodeToString(sum[:])
}

// trusting accepts the pinned key, and otherwise what the system trusts: a
// renewed certificate may have a new key.
func trusting(pin string) *tls.Config {
	if pin == "" {
		return nil
	}
	return &tls.Config{
		InsecureSkipVerify: true, //nolint:gosec // VerifyConnection does it.
		VerifyConnection: func(state tls.ConnectionState) error {
			leaf, intermediates := state.PeerCertificates[0], x509.NewCertPool()
			if PinOf(leaf) == pin {
				return nil
			}
			for _, cert := range state.PeerCertificates[1:] {
				intermediates.AddCert(cert)
			}
			if _, err := leaf.Verify(x509.VerifyOptions{DNSName: state.ServerName, Intermediates: intermediates}); err != nil || state.ServerName == "" {
				return fmt.Errorf("its certificate has a new key and is not trusted here (%w): trust its authority, or join again", err)
			}
			return nil
		},
	}
}
