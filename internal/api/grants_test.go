package api

import "testing"

func TestAppPath(t *testing.T) {
	for _, typed := range []string{"", "/", "cart", " /a/b.c?next=http://x/../y#/../z ", "/@vite/client", "/a%20b/", "/v1/items:batch", "/.well-known/x", "/a..b"} {
		if _, err := AppPath(typed); err != nil {
			t.Errorf("%q: %v", typed, err)
		}
	}
	for _, typed := range []string{
		"..", "/a/../b", "/a/.", "/a/..;/b", "/%2e%2E/b", "/%252e%252e/b", "/a%2Fb", "/a%5cb", `/\host`, "//host/", "/a\tb", "/a%00", "/%zz",
		"http://host/", "/http://host/", "/http:/host", "/http%3A/host", "file:///etc/hosts", "JavaScript:1", "data:,x", "view-source:x", "about:blank",
	} {
		if _, err := AppPath(typed); err == nil {
			t.Errorf("%q was let through", typed)
		}
	}
}
