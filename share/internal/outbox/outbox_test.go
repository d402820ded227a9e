package outbox

import (
	"fmt"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *Outbox {
	db, err := sqlite.Open(filepath.Join(t.TempDir(), "desktop.db"))
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	o, err := Open(db, "host", "relay")
	must(t, err)
	return o
}

func TestFloodingAppIsLimitedAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, news := open(t), api.MessageRequest{Title: "News", Person: " Partner"}
		for range appBurst {
			_, err := o.FromApp("flood", news)
			must(t, err)
		}
		if _, err := o.FromApp("flood", news); api.CodeOf(err) != api.RateLimited {
			t.Errorf("past the burst: %v", err)
		}
		m, err := o.FromApp("chores", news)
		if err != nil || m.URL != "/#/open/chores" || m.Source != api.FromApp || m.Name != "chores" || m.Person != "partner" || api.HostOf(m.ID) != "host" {
			t.Errorf("another app: %+v, %v", m, err)
		}
		time.Sleep(appInterval)
		_, err = o.FromApp("flood", news)
		must(t, err)
	})
}

func TestAppsCannotPushOutAnApproval(t *testing.T) {
	o := open(t)
	statements := o.Raise(api.Message{ID: "ask", Source: api.FromSession})
	for i := range maxKept + 1 {
		statements = append(statements, o.Raise(api.Message{ID: fmt.Sprint(i), Source: api.FromApp})[0])
	}
	must(t, o.db.Append(append(statements, o.Raise(api.Message{ID: "last", Source: api.FromApp})...)...))
	if page, err := o.After(0); err != nil || len(page) != PageSize || page[0].ID != "ask" || page[1].ID != "2" {
		t.Errorf("the outbox starts with %+v: %v", page[:2], err)
	}
}

func TestMessagesGoOnlyToTheirRelay(t *testing.T) {
	o := open(t)
	_, err := o.FromDesk(api.DeskCaller(), api.MessageRequest{Title: "Private"})
	must(t, err)
	joined, err := Open(o.db, "host", "another relay")
	must(t, err)
	if page, err := joined.After(0); err != nil || len(page) > 0 {
		t.Errorf("another relay gets %+v: %v", page, err)
	}
}
