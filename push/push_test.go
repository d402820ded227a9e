package push

import (
	"fmt"
	"log/slog"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/push/internal/inbox"
)

var owner = []string{api.Owner}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, allow ...string) *Inbox {
	db, err := sqlite.Open(filepath.Join(t.TempDir(), "relay.db"))
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	b, err := Open(Config{DB: db, Allow: allow, Valid: func(string) bool { return true }, Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	t.Cleanup(b.Close)
	return b
}

func firstPage(t testing.TB, b *Inbox) api.InboxPage {
	page, err := b.messages.Page(inbox.ReaderOf(api.DeskCaller()), math.MaxInt64, defaultPage)
	must(t, err)
	return page
}

// fill gives the owner count unread messages of a session, the quick way.
func fill(t testing.TB, b *Inbox, sessionID string, count int) {
	m := api.Message{Title: "claude has finished", Summary: "All 212 tests pass, and the branch is pushed.", SessionID: sessionID, Person: api.Owner}
	must(t, b.cfg.DB.Append(sqlite.SQL(`WITH RECURSIVE i(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM i WHERE n < ?1)
		INSERT INTO messages SELECT NULL, ?2 || n, 'owner', 'host', ?2, ?3, FALSE, FALSE, ?4 FROM i`,
		count, sessionID, time.Now().UnixMilli(), sqlite.JSON(&m))))
}

func approval(n int64, outcome api.AskOutcome) api.NumberedMessage {
	return api.NumberedMessage{N: n, Message: api.Message{
		ID: "host.ask", Source: api.FromSession, Kind: api.MessageApproval, SessionID: "host.session", Title: "Approve?",
		Ask: &api.MessageAsk{PromptID: "p/1", Outcome: outcome},
	}}
}

func TestDesktopSpeaksOnlyForItself(t *testing.T) {
	b := open(t)
	b.Receive("host", approval(1, ""), owner)
	b.Receive("other", approval(2, api.AskApproved), owner)
	for i, spoil := range []func(*api.Message){
		func(m *api.Message) { m.SessionID = "host.session" },
		func(m *api.Message) { m.Source = "relay" },
		func(m *api.Message) { m.Kind = api.MessageApp },
		func(m *api.Message) { m.Ask = nil },
		func(m *api.Message) { m.Title = "\x00" },
		func(m *api.Message) { m.Source, m.URL = api.FromApp, "javascript:alert(1)" },
	} {
		m := approval(int64(i), "")
		m.ID, m.SessionID = fmt.Sprint("other.", i), "other.session"
		spoil(&m.Message)
		b.Receive("other", m, owner)
	}
	if page := firstPage(t, b); len(page.Messages) != 1 || len(page.Waiting) != 1 || page.Waiting[0].URL != "/#/sessions/host.session/asks/p%2F1" {
		t.Fatalf("the inbox has %+v", page)
	}

	disguised := approval(9, "")
	disguised.ID, disguised.Source, disguised.HostID, disguised.At = "other.app", api.FromApp, "host", time.Now().Add(time.Hour)
	b.Receive("other", disguised, nil)
	if m := firstPage(t, b).Messages[0]; m.Kind != api.MessageApp || m.Ask != nil || m.SessionID != "" || m.HostID != "other" || time.Until(m.At) > 0 {
		t.Errorf("an app's message came in as %+v", m)
	}
}

func TestRepeatsChangeNothing(t *testing.T) {
	b := open(t)
	for n, outcome := range []api.AskOutcome{"", "", api.AskDenied, ""} {
		b.Receive("host", approval(int64(n), outcome), owner)
	}
	page := firstPage(t, b)
	if len(page.Messages) != 1 || page.Messages[0].Ask.Outcome != api.AskDenied || page.Unread+len(page.Waiting) > 0 || b.Cursor("host") != 3 {
		t.Errorf("the inbox has %+v, up to %d", page, b.Cursor("host"))
	}
}

func TestMessageThatWasNotStoredIsAskedForAgain(t *testing.T) {
	b := open(t)
	must(t, b.cfg.DB.Write(sqlite.SQL(`CREATE TRIGGER full BEFORE INSERT ON messages WHEN new.id = 'host.ask' BEGIN SELECT raise(ABORT, 'full'); END`)))
	for n, id := range []string{"host.zero", "host.one", "host.ask", "host.three"} {
		m := approval(int64(n), "")
		m.ID = id
		b.Receive("host", m, owner)
	}
	if got := b.Cursor("host"); got != 1 {
		t.Errorf("the cursor is at %d, past the message that failed", got)
	}
}

func TestOldMessagesGoAndOpenAsksStay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := open(t)
		b.Receive("host", approval(1, ""), owner)
		fill(t, b, "host.session", 3)
		must(t, b.cfg.DB.Append(sqlite.SQL(`UPDATE messages SET arrived_at = arrived_at - ?`, (inbox.MaxAge-3*tidyInterval).Milliseconds())))
		time.Sleep(2 * tidyInterval)
		if got := len(firstPage(t, b).Messages); got != 4 {
			t.Errorf("%d messages within the retention", got)
		}
		time.Sleep(3 * tidyInterval)
		if page := firstPage(t, b); len(page.Messages) != 1 || !page.Messages[0].Waiting() {
			t.Errorf("after it: %+v", page)
		}
	})
}

func TestAFloodIsTrimmedAtOnce(t *testing.T) {
	testkit.Slow(t)
	synctest.Test(t, func(t *testing.T) {
		b := open(t)
		synctest.Wait()
		b.Receive("host", approval(1, ""), owner)
		fill(t, b, "other.session", inbox.MaxOpenAsks)
		must(t, b.cfg.DB.Append(sqlite.SQL(`UPDATE messages SET waiting = TRUE, host_id = 'other' WHERE session_id = 'other.session'`)))
		const flood = tidyBytes/(api.MaxMessageText+rowBytes) + 1
		for n := range flood {
			m := approval(int64(n), "")
			m.ID, m.SessionID, m.Summary = fmt.Sprint("other.", n), "other.session", strings.Repeat("x", api.MaxMessageText-len(m.Title))
			b.Receive("other", m, owner)
		}
		synctest.Wait()
		waiting, err := b.messages.Waiting()
		must(t, err)
		if len(waiting) != inbox.MaxOpenAsks+1 || !slices.ContainsFunc(waiting, func(key inbox.Key) bool { return key.ID == "host.ask" }) {
			t.Errorf("%d asks are open; want %d of the flood, and the other desktop's", len(waiting), inbox.MaxOpenAsks)
		}
	})
}

func TestRetentionCountsSessionsApart(t *testing.T) {
	testkit.Slow(t)
	b := open(t)
	b.stop() // or it might tidy before the test has looked
	b.tidier.Wait()
	fill(t, b, "host.session", 1)
	fill(t, b, "", inbox.MaxMessages+2)
	outdated, err := b.messages.Outdated(time.Now())
	must(t, err)
	if want := []inbox.Key{{ID: "1", Person: api.Owner}, {ID: "2", Person: api.Owner}}; !slices.Equal(outdated, want) {
		t.Errorf("outdated: %v, want %v", outdated, want)
	}
}
