package push

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/api"
)

// FuzzCursor checks that a page is refused as bad input, or else begins a walk that gives every older message once.
func FuzzCursor(f *testing.F) {
	const messages = 7
	b := open(f)
	for n := range int64(messages) {
		_, err := b.post(api.Caller{Name: strconv.FormatInt(n+1, 10), Person: api.Owner}, api.MessageRequest{Title: "News"})
		must(f, err)
	}
	for _, before := range []string{"", "4", "+4", "0", "-1", " 4", "9223372036854775807", "9223372036854775808", "1 OR 1"} {
		f.Add(before, "2")
	}
	f.Add("5", "0")
	f.Fuzz(func(t *testing.T, before, limit string) {
		next := int64(messages)
		if n, err := strconv.ParseInt(before, 10, 64); err == nil {
			next = min(next, max(n, 1)-1)
		}
		for first := true; first || before != ""; first = false {
			w, query := httptest.NewRecorder(), url.Values{"before": {before}, "limit": {limit}}
			err := b.servePage(w, &http.Request{URL: &url.URL{RawQuery: query.Encode()}}, api.DeskCaller())
			if first && api.CodeOf(err) == api.InvalidRequest {
				return
			}
			var page api.InboxPage
			must(t, err)
			must(t, json.Unmarshal(w.Body.Bytes(), &page))
			for _, m := range page.Messages {
				if m.Name != strconv.FormatInt(next, 10) {
					t.Fatalf("got message %s, not %d", m.Name, next)
				}
				next--
			}
			before = page.Next
		}
		if next != 0 {
			t.Errorf("the walk left out %d", next)
		}
	})
}
