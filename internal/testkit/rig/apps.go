package rig

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"strings"

	"github.com/tailgate-dev/tailgate/internal/api"
)

// AddApp runs `tailgate app add`.
func (m *Machine) AddApp(name, target string, flags ...string) (app api.App) {
	m.t.Helper()
	m.JSON(&app, append([]string{"app", "add", name, target}, flags...)...)
	return app
}

// AppLink returns a new guest link to an app.
func (m *Machine) AppLink(name string, flags ...string) (link api.Credential) {
	m.t.Helper()
	m.JSON(&link, append([]string{"link", "create", "app", name}, flags...)...)
	return link
}

// dialLoopback takes every name under localhost to be this computer, as browsers do.
func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	if host, port, _ := net.SplitHostPort(address); strings.HasSuffix(host, ".localhost") {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

// At returns c with its requests aimed at another origin, where it follows no redirect.
func (c Client) At(origin string) Client {
	c.URL, c.HTTP = origin, &http.Client{
		Transport: c.HTTP.Transport, Jar: c.HTTP.Jar,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return c
}

// OpenApp returns c as a browser that is in an app: with the cookie, and no token.
func (c Client) OpenApp(name string) Client {
	c.T.Helper()
	var link api.OpenLink
	c.Must("POST /v1/apps/"+name+"/open", nil, &link)
	origin, path, _ := strings.Cut(link.URL, "/.tailgate/")
	c = c.At(origin)
	c.Token = ""
	if c.HTTP.Jar == nil {
		c.HTTP.Jar, _ = cookiejar.New(nil) // it has no way to fail
	}
	if resp, body := c.Fetch("GET /.tailgate/"+path, nil); resp.StatusCode != http.StatusSeeOther {
		c.T.Fatalf("entering %s: %d %s", name, resp.StatusCode, body)
	}
	return c
}

// Answer is a response, less its body.
type Answer struct {
	StatusCode int
	Header     http.Header
}

// Fetch is Send for a request that must get some answer, which it reads whole.
func (c Client) Fetch(route string, body any) (Answer, string) {
	c.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	resp, err := c.Send(ctx, route, body)
	if err != nil {
		c.T.Fatalf("%s: %v", route, err)
	}
	defer resp.Body.Close()
	content, err := io.ReadAll(resp.Body)
	if err != nil {
		c.T.Fatalf("%s: %v", route, err)
	}
	return Answer{resp.StatusCode, resp.Header}, string(content)
}
