package web_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/testkit/browser"
	"github.com/tailgate-dev/tailgate/web"
)

// openControlled opens the app at url and waits until its service worker is in charge.
func openControlled(t *testing.T, url string) *browser.Browser {
	t.Helper()
	b := browser.Start(t, browser.Options{})
	b.Open(url)
	b.WaitFor(`navigator.serviceWorker.controller`)
	return b
}

func TestShellOpensWithoutTheRelay(t *testing.T) {
	server := httptest.NewServer(web.Handler())
	defer server.Close()
	b := openControlled(t, server.URL)

	server.Close()
	b.Reload()
	b.Type("Pairing code", "7K2M-Q9XD-4HTB")
	b.Tap("Pair")
	b.WaitText("The relay did not answer.")
}

func TestNewVersionReplacesTheCachedOne(t *testing.T) {
	var upgraded atomic.Bool
	app := web.Handler()
	next := map[string]string{
		"/":      strings.Replace(serve(t, "GET", "/").Body.String(), "<title>Tailgate", "<title>Next", 1),
		"/sw.js": strings.Replace(serve(t, "GET", "/sw.js").Body.String(), "shell-", "shell-next-", 1),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, changed := next[r.URL.Path]
		if !changed || !upgraded.Load() {
			app.ServeHTTP(w, r)
			return
		}
		if r.URL.Path == "/sw.js" {
			w.Header().Set("Content-Type", "text/javascript")
		}
		_, _ = io.WriteString(w, body)
	}))
	defer server.Close()
	b := openControlled(t, server.URL)

	upgraded.Store(true)
	b.Reload()
	b.WaitFor(`document.title === "Next"`)
	b.WaitFor(`caches.keys().then((names) => names.length === 1 && names[0].startsWith("shell-next-"))`)
}
