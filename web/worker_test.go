package web_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/testkit/browser"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
	"github.com/tailgate-dev/tailgate/web"
)

// openControlled opens the app and waits until its service worker is in charge.
func openControlled(t *testing.T, address string) *browser.Browser {
	t.Helper()
	b := browser.Start(t, browser.Options{})
	b.Open(address)
	b.WaitFor(`navigator.serviceWorker.controller`)
	return b
}

func TestShellOpensWithoutTheRelay(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(web.Handler())
	defer server.Close()
	b := openControlled(t, server.URL)

	server.Close()
	b.Reload()
	b.Type("Pairing code", "7K2M-Q9XD-4HTB")
	b.Tap("Pair")
	b.WaitText("The relay did not answer.")
}

func TestNewVersionTakesOverUnseenAndLosesNoDraft(t *testing.T) {
	t.Parallel()
	p := newBrowser(t)
	p.desk = rig.Start(t)
	relay, err := url.Parse(p.desk.URL)
	if err != nil {
		t.Fatal(err)
	}
	proxy := &httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(relay)
		r.Out.Header.Del("Origin")
	}}
	page, worker := serve(t, "GET", "/").Body.String(), serve(t, "GET", "/sw.js").Body.String()
	var version atomic.Value
	version.Store("first")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch name, _ := version.Load().(string); r.URL.Path {
		case "/":
			_, _ = io.WriteString(w, strings.Replace(page, "<title>Tailgate", "<title>"+name, 1))
		case "/sw.js":
			w.Header().Set("Content-Type", "text/javascript")
			_, _ = io.WriteString(w, strings.Replace(worker, "shell-", "shell-"+name+"-", 1))
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() {
		p.Open("about:blank") // which ends the streams that Close would wait for
		server.Close()
	})
	const kept = `(await caches.keys()).flatMap((name) => /^shell-(\w+)/.exec(name)?.[1] ?? []).join()`
	p.Open(server.URL + "/#pair=" + p.desk.Code().Code)
	p.Tap("New session")
	p.Type("Message", "half a thought")
	p.WaitFor(`navigator.serviceWorker.controller`)

	version.Store("second")
	p.check(`(window.replaced = new Promise((done) => navigator.serviceWorker.oncontrollerchange = done), true)`)
	p.check(`document.dispatchEvent(new Event("visibilitychange"))`)
	p.WaitFor(`replaced`)
	p.check(`document.title === "first"`)
	p.check(`(Object.defineProperty(document, "hidden", {value: true}), setTimeout(() => document.dispatchEvent(new Event("visibilitychange"))), true)`)
	p.WaitFor(`document.title === "second" && document.querySelector("textarea")?.value === "half a thought"`)

	// A reload asks the relay, and so gets out of any version.
	version.Store("third")
	p.Reload()
	p.WaitFor(`document.title === "third"`)
	p.WaitFor(kept + ` === "second,third"`)
}
