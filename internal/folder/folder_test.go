package folder_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/folder"
)

func site(t *testing.T) folder.Server {
	top := t.TempDir()
	var errs []error
	for name, content := range map[string]string{
		"outside.txt": "secret", "site/.env": "secret", "site/.git/config": "secret", "site/home/key": "secret", "site/docs/.hidden": "secret",
		"site/index.html": "front page", "site/about.html": "about", "site/docs/a <b>.txt": "0123456789",
	} {
		path := filepath.Join(top, name)
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	}
	for name, target := range map[string]string{
		"up": "..", "out.txt": "../outside.txt", "abs.txt": filepath.Join(top, "outside.txt"), "env": ".env", "repo": ".git", "keys": "home",
		"loop": "loop", "docs/out.txt": "../../outside.txt", "alias.html": "about.html", "abs.html": filepath.Join(top, "site/about.html"),
	} {
		errs = append(errs, os.Symlink(target, filepath.Join(top, "site", name)))
	}
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	return folder.Server{Dir: filepath.Join(top, "site"), Except: filepath.Join(top, "site/home")}
}

func get(s folder.Server, target string, header ...string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "http://app"+target, nil)
	if len(header) > 0 {
		r.Header.Set(header[0], header[1])
	}
	s.ServeHTTP(w, r)
	return w
}

func TestNothingHiddenOrOutsideIsServed(t *testing.T) {
	s := site(t)
	for target := range strings.FieldsSeq(`/../outside.txt /%2e%2e/outside.txt /docs/../../outside.txt /..%2foutside.txt /docs%2fa%20%3Cb%3E.txt
		/..%5coutside.txt /.env /%2eenv /.git/config /docs/.hidden /up/outside.txt /up/site/.env /out.txt /abs.txt /env /repo/config /repo/
		/home/key /home/ /keys/key /loop /index.html%00 /docs/out.txt`) {
		if w := get(s, target); w.Code != http.StatusNotFound {
			t.Errorf("%s: %d %s", target, w.Code, w.Body)
		}
		if w := get(s, target, "Accept", "text/html"); w.Code != http.StatusNotFound && w.Body.String() != "front page" {
			t.Errorf("%s, as a page: %d %s", target, w.Code, w.Body)
		}
	}
	if list := get(s, "/docs/").Body.String(); !strings.Contains(list, "a &lt;b&gt;.txt") || strings.Contains(list, "hidden") || strings.Contains(list, "out.txt") {
		t.Errorf("the listing is:\n%s", list)
	}
}

func TestFilesAreServed(t *testing.T) {
	s := site(t)
	for target, want := range map[string]string{"/": "front page", "/alias.html": "about", "/abs.html": "about", "/about": "about", "/cart/2": "front page"} {
		if got := get(s, target, "Accept", "text/html").Body.String(); got != want {
			t.Errorf("%s: got %q, want %q", target, got, want)
		}
	}
	if got := get(s, "/docs/a%20%3Cb%3E.txt", "Range", "bytes=7-").Body.String(); got != "789" {
		t.Errorf("a range is %q", got)
	}
	if got := get(s, "//docs?x=1").Header().Get("Location"); got != "/docs/?x=1" {
		t.Errorf("a folder redirects to %q", got)
	}
	etag := get(s, "/").Header().Get("ETag")
	if code := get(s, "/", "If-None-Match", etag).Code; code != http.StatusNotModified {
		t.Errorf("an unchanged file: %d", code)
	}

	// As a build does.
	if err := os.RemoveAll(s.Dir); err != nil || get(s, "/").Code != http.StatusBadGateway {
		t.Fatalf("a missing folder: %d, %v", get(s, "/").Code, err)
	}
	err := errors.Join(os.Mkdir(s.Dir, 0o700), os.WriteFile(filepath.Join(s.Dir, "index.html"), []byte("rebuilt"), 0o600))
	if got := get(s, "/", "If-None-Match", etag).Body.String(); got != "rebuilt" {
		t.Errorf("after a build: %q, %v", got, err)
	}
}
