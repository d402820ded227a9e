package web_test

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/web"
)

// serve makes one request, with headers given as name and value in turn.
func serve(t *testing.T, method, path string, headers ...string) *httptest.ResponseRecorder {
	t.Helper()
	r := httptest.NewRequestWithContext(t.Context(), method, "http://relay.test:7420"+path, nil)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	web.Handler().ServeHTTP(w, r)
	return w
}

// pageAssets returns the paths of the scripts and the styles that the index page loads.
func pageAssets(t *testing.T) []string {
	t.Helper()
	paths := regexp.MustCompile(`/assets/[^"]+`).FindAllString(serve(t, "GET", "/").Body.String(), -1)
	if len(paths) < 2 {
		t.Fatalf("the index page loads %q, want a script and a style sheet", paths)
	}
	return paths
}

func TestEveryFileIsServedWithAType(t *testing.T) {
	err := fs.WalkDir(os.DirFS("dist"), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if w := serve(t, "GET", "/"+name); w.Code != http.StatusOK || w.Header().Get("Content-Type") == "" {
			t.Errorf("%s: status %d, type %q", name, w.Code, w.Header().Get("Content-Type"))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestRefusals(t *testing.T) {
	for _, path := range []string{"/sessions", "/assets", "/assets/", "/assets/app.js", "/../web.go", "/dist/index.html"} {
		if w := serve(t, "GET", path); w.Code != http.StatusNotFound {
			t.Errorf("GET %s: status %d, want 404", path, w.Code)
		}
	}
	if w := serve(t, "POST", "/"); w.Code != http.StatusMethodNotAllowed {
		t.Errorf("POST /: status %d, want 405", w.Code)
	}
}

func TestSecurityHeaders(t *testing.T) {
	h := serve(t, "GET", "/").Header()
	policy := h.Get("Content-Security-Policy")
	for _, want := range []string{
		"default-src 'none';",
		"script-src 'self';",
		"style-src 'self';",
		"img-src 'self' data:;",
		"connect-src 'self' ws://relay.test:7420 wss://relay.test:7420;",
		"frame-ancestors 'none'",
	} {
		if !strings.Contains(policy, want) {
			t.Errorf("the policy %q lacks %q", policy, want)
		}
	}
	if h.Get("X-Content-Type-Options") != "nosniff" || h.Get("Referrer-Policy") != "no-referrer" {
		t.Errorf("headers = %v, want nosniff and no-referrer", h)
	}
}

func TestHostCannotWidenThePolicy(t *testing.T) {
	for _, host := range []string{"*", "a.test *", "a.test;script-src", "[::1]:7420"} {
		r := httptest.NewRequestWithContext(t.Context(), "GET", "/", nil)
		r.Host = host
		w := httptest.NewRecorder()
		web.Handler().ServeHTTP(w, r)
		if policy := w.Header().Get("Content-Security-Policy"); !strings.Contains(policy, "connect-src 'self';") {
			t.Errorf("Host %q gives the policy %q", host, policy)
		}
	}
}

func TestOnlyHashedFilesAreCachedForLong(t *testing.T) {
	for _, path := range pageAssets(t) {
		if got := serve(t, "GET", path).Header().Get("Cache-Control"); !strings.Contains(got, "immutable") {
			t.Errorf("%s: Cache-Control %q, want immutable", path, got)
		}
	}
	for _, path := range []string{"/", "/sw.js", "/manifest.webmanifest"} {
		h := serve(t, "GET", path).Header()
		if got := h.Get("Cache-Control"); got != "no-cache" {
			t.Errorf("%s: Cache-Control %q, want no-cache", path, got)
		}
		if w := serve(t, "GET", path, "If-None-Match", h.Get("ETag")); w.Code != http.StatusNotModified {
			t.Errorf("%s: status %d on revalidation, want 304", path, w.Code)
		}
	}
}

func TestCompression(t *testing.T) {
	path := pageAssets(t)[0]
	plain := serve(t, "GET", path, "Accept-Encoding", "br, gzip;q=0")
	zipped := serve(t, "GET", path, "Accept-Encoding", "br, gzip;q=0.5")
	if zipped.Header().Get("Content-Encoding") != "gzip" || zipped.Header().Get("Vary") != "Accept-Encoding" {
		t.Errorf("headers = %v, want gzip that varies by Accept-Encoding", zipped.Header())
	}
	if plain.Header().Get("ETag") == zipped.Header().Get("ETag") {
		t.Error("two encodings share an ETag")
	}
	zr, err := gzip.NewReader(zipped.Body)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(zr); err != nil || string(got) != plain.Body.String() {
		t.Errorf("the compressed body differs from the plain one (error: %v)", err)
	}
}

func TestFirstLoadFitsItsBudget(t *testing.T) {
	size := 0
	for _, path := range append(pageAssets(t), "/") {
		size += serve(t, "GET", path, "Accept-Encoding", "gzip").Body.Len()
	}
	if size > 100<<10 {
		t.Errorf("the first load is %d bytes, want at most 100 KiB", size)
	}
}

func TestManifestIconsExist(t *testing.T) {
	var manifest struct{ Icons []struct{ Src, Type string } }
	if err := json.Unmarshal(serve(t, "GET", "/manifest.webmanifest").Body.Bytes(), &manifest); err != nil {
		t.Fatal(err)
	}
	if len(manifest.Icons) == 0 {
		t.Fatal("the manifest has no icons")
	}
	for _, icon := range manifest.Icons {
		if got := serve(t, "GET", icon.Src).Header().Get("Content-Type"); got != icon.Type {
			t.Errorf("%s is served as %q, want %q", icon.Src, got, icon.Type)
		}
	}
}
