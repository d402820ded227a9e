package relay

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/api"
)

func TestADesktopRaisesOnlyItsOwnMessages(t *testing.T) {
	desk, nobody := serve(t)
	victim, d := enrol(desk, nobody), enrol(desk, nobody)
	theirs, own := api.OwnedID(victim.HostID, "s"), api.OwnedID(d.HostID, "s")
	app := func(name string) api.FeedItem {
		return api.FeedItem{Apps: &[]api.AppCard{{Name: name, Kind: api.MiniApp, Backends: []api.AppBackend{{}}}}}
	}
	victim.connect(t, items(app("bank"), api.FeedItem{Session: &api.Session{ID: theirs}}), nil)
	desk.AwaitListed(theirs)

	var token api.IssuedToken
	desk.Must("POST /v1/tokens", api.TokenRequest{Scopes: []api.Scope{api.Inbox}}, &token)
	script := nobody
	script.Token = token.Token
	events := script.Events()

	feed := []api.FeedItem{app("chores"), {Session: &api.Session{ID: own}}}
	for i, m := range []api.Message{
		{Source: api.FromApp, Name: "bank"},
		{Source: api.FromApp, Name: " Bank"},
		{Source: api.FromSession, SessionID: theirs},
		{Source: api.FromSession, SessionID: api.OwnedID(d.HostID, "unshared")},
		{Source: api.FromSession, SessionID: own, Name: "mine"},
		{Source: api.FromApp, Name: "chores"},
		{Source: api.FromScript, Name: "the desk"},
	} {
		m.ID, m.Kind, m.Title = api.OwnedID(d.HostID, fmt.Sprint(i)), api.MessageFinished, "News"
		feed = append(feed, api.FeedItem{Message: &api.NumberedMessage{N: int64(i), Message: m}})
	}
	d.connect(t, items(feed...), nil)
	for last := false; !last; {
		name, data, open := events.Next()
		if !open || strings.Contains(data, own) {
			t.Fatalf("a token without sessions got %s %s (stream open: %v)", name, data, open)
		}
		last = strings.Contains(data, `"source":"script"`)
	}

	var page api.InboxPage
	var names []string
	desk.Must("GET /v1/inbox", nil, &page)
	for _, m := range page.Messages {
		names = append(names, m.Name)
	}
	if want := []string{"desktop", "chores", "mine"}; !slices.Equal(names, want) {
		t.Errorf("the inbox has messages from %q, want %q", names, want)
	}
}
