//go:build unix

package folder

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// FuzzPath checks that no request reads or lists what is hidden or outside, or is sent to another site.
func FuzzPath(f *testing.F) {
	for _, target := range []string{
		"/", "/sub", "/sub/a.txt", "/../outside/private", "/%2e%2e/outside/private", "/sub%2f..%2f.env", "/out/private", "/alias", "/home/private",
		"//sub", "/sub/back/home/", "/\\sub", "/page?x", "x:https://elsewhere.example",
	} {
		f.Add(target)
	}
	top := f.TempDir()
	s := Server{Dir: filepath.Join(top, "site"), Except: filepath.Join(top, "site", "home")}
	for name, content := range map[string]string{"site/sub/a.txt": "a", "site/page.html": "b", "site/.env": "private", "site/home/private": "private", "outside/private": "private"} {
		path := filepath.Join(top, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			f.Fatal(err)
		}
	}
	for link, to := range map[string]string{"out": "../outside", "alias": ".env", "sub/back": ".."} {
		if err := os.Symlink(to, filepath.Join(s.Dir, link)); err != nil {
			f.Fatal(err)
		}
	}
	f.Fuzz(func(t *testing.T, target string) {
		u, err := url.ParseRequestURI(target)
		if err != nil {
			return
		}
		for _, serve := range []http.HandlerFunc{s.ServeHTTP, func(w http.ResponseWriter, r *http.Request) { s.ServeExact(w, r) }} {
			w := httptest.NewRecorder()
			serve(w, &http.Request{Method: http.MethodGet, URL: u, Header: http.Header{"Accept": {"text/html"}}})
			if body := w.Body.String(); w.Code == http.StatusOK && (strings.Contains(body, "private") || strings.Contains(body, ".env")) {
				t.Errorf("got %q", body)
			}
			if to := w.Header().Get("Location"); to != "" && (to[0] != '/' || strings.IndexAny(to[1:], `/\`) == 0) {
				t.Errorf("sent to %q", to)
			}
		}
	})
}
