package push

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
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

// FuzzReceive checks that a desktop's message leaves another desktop's alone, is kept once, and is safe to show.
func FuzzReceive(f *testing.F) {
	const session = `"source":"session","session_id":"other.s",`
	for _, fields := range []string{
		`"source":"script","url":"https://example.test/a","at":"9999-01-01T00:00:00Z"`, `"source":"app","url":"javascript:alert(1)"`,
		`"source":"app","url":"/#pair=1"`, `"source":"app","name":"a\u001b[2J","host_id":"host","session_id":"host.session","person":"ann"`,
		session + `"kind":"finished"`, session + `"kind":"question","ask":{"prompt_id":"../x","choices":["always","once"]}`,
		session + `"kind":"approval","id":"host.ask","ask":{"outcome":"approved"}`, `"source":"session","session_id":"host.session","kind":"failed"`,
	} {
		f.Add(`{"n":1,"id":"other.1","title":"News",` + fields + `}`)
	}
	b := open(f)
	b.Receive("host", approval(1, ""), owner)
	theirs := firstPage(f, b).Messages
	f.Fuzz(func(t *testing.T, frame string) {
		var sent api.NumberedMessage
		if json.Unmarshal([]byte(frame), &sent) != nil {
			return
		}
		must(t, b.cfg.DB.Append(sqlite.SQL(`DELETE FROM messages WHERE id != 'host.ask'`)))
		for range 2 {
			if b.Receive("other", sent, owner) {
				t.Fatal("it passes for a failure of the disk, so the desktop would send it for ever")
			}
		}
		all := firstPage(t, b).Messages
		if len(all) == 0 || len(all) > 2 || !reflect.DeepEqual(all[len(all)-1:], theirs) || b.Cursor("host") != 1 {
			t.Fatalf("the inbox has %+v", all)
		}
		for _, m := range all[:len(all)-1] {
			if m.HostID != "other" || api.HostOf(m.ID) != "other" || m.SessionID != "" && api.HostOf(m.SessionID) != "other" {
				t.Errorf("it speaks for another: %+v", m)
			}
			scheme, _, _ := strings.Cut(m.URL, "://")
			if m.URL != "" && !strings.HasPrefix(m.URL, "/#/") && scheme != "http" && scheme != "https" ||
				strings.ContainsFunc(m.ID+m.Name+m.Title, unicode.IsControl) || m.At.After(time.Now()) {
				t.Errorf("it is not safe to show: %+v", m)
			}
			if m.Ask != nil && (m.SessionID == "" || slices.ContainsFunc(m.Ask.Choices, func(c string) bool { return c != "once" && c != "deny" })) {
				t.Errorf("it asks what it may not: %+v", m.Ask)
			}
		}
	})
}
