package lab_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"tailscale.com/tsnet"
	"tailscale.com/types/logger"

	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/lab"
)

func get(ctx context.Context, client *http.Client, address string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	res, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	return string(body), err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPeerReachesTheTailnetAndNothingElse(t *testing.T) {
	l := lab.New(t, lab.Options{SignIn: true})
	phone, err := l.AddPhone(t.Context(), "phone")
	must(t, err)

	node := &tsnet.Server{Dir: t.TempDir(), Hostname: "site", ControlURL: l.ControlURL, UserLogf: logger.Discard}
	status, err := node.LocalClient()
	must(t, err)
	defer node.Close()
	var loginURL string
	testkit.Eventually(t, "a login URL", func() bool {
		s, err := status.Status(t.Context())
		must(t, err)
		loginURL = s.AuthURL
		return loginURL != ""
	})
	_, err = get(t.Context(), http.DefaultClient, loginURL)
	must(t, err)

	hello := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") })
	onHost := httptest.NewServer(hello)
	defer onHost.Close()
	ln, err := node.Listen("tcp", ":80")
	must(t, err)
	onTailnet := &httptest.Server{Listener: ln, Config: &http.Server{Handler: hello}}
	onTailnet.Start()
	defer onTailnet.Close()

	proxied := &http.Client{Transport: &http.Transport{
		Proxy:             http.ProxyURL(&url.URL{Scheme: "socks5h", Host: phone.SOCKS5}),
		DisableKeepAlives: true,
	}}
	_, hostPort, err := net.SplitHostPort(onHost.Listener.Addr().String())
	must(t, err)
	for way, client := range map[string]*http.Client{"Client": phone.Client, "SOCKS5": proxied} {
		if got, err := get(t.Context(), client, "http://site."+lab.Domain); got != "hello" {
			t.Errorf("%s to a node: got %q, %v", way, got, err)
		}
		for _, host := range []string{"127.0.0.1", "localhost"} {
			if _, err := get(t.Context(), client, "http://"+net.JoinHostPort(host, hostPort)); err == nil {
				t.Errorf("%s reached %s on the host's network", way, host)
			}
		}
	}
}

func TestBrowserCannotCrashTheControlServer(t *testing.T) {
	l := lab.New(t, lab.Options{})
	for _, path := range []string{"/favicon.ico", "/auth/unknown"} {
		if got, err := get(t.Context(), http.DefaultClient, l.ControlURL+path); !strings.Contains(got, "404") {
			t.Errorf("GET %s: got %q, %v, want a 404", path, got, err)
		}
	}
}
