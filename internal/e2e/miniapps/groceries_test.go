package miniapps

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/browser"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

func TestGroceriesWithTheDesktopOff(t *testing.T) {
	desktop := withDeno(t)
	b, relay := browser.Start(t, browser.Options{}), rig.StartRelay(t)
	desktop.Run("join", relay.Invite())
	desktop.Up()
	relay.AwaitOnline(desktop, true)
	desktop.Run("app", "deploy", filepath.Join(testkit.Root(t), "examples/groceries"), "--yes", "--person", "sam")
	phone, _ := relay.Anonymous().Pair(relay.Code("--person", "sam", "--scope", "apps").Code, "phone")
	sam := phone.OpenApp("groceries")
	awaitList := func(part string) {
		testkit.Eventually(t, "the list to have "+part, func() bool {
			_, list := sam.Fetch("GET /api/items", nil)
			return strings.Contains(list, part)
		})
	}
	sam.Must("POST /api/items", map[string]string{"name": "<b>Bread</b>"}, nil)

	b.Open(relay.Code().URL)
	b.Tap("Apps")
	b.Tap("groceries")
	b.WaitText("<b>Bread</b>")
	b.Type("Item", "Milk, Eggs")
	b.Tap("Add")
	awaitList(`"name":"Eggs"`)
	b.Tap("Going shopping")
	b.WaitText("Notification sent.")
	if _, inbox := phone.Fetch("GET /v1/inbox", nil); !strings.Contains(inbox, "owner is going shopping") {
		t.Errorf("sam's inbox is %s", inbox)
	}
	if errors := b.ConsoleErrors(); len(errors) > 0 {
		t.Errorf("the console has %q", errors)
	}

	desktop.Stop()
	relay.AwaitOnline(desktop, false)
	b.Reload()
	b.WaitText("The desktop is out of reach.")
	b.Type("Item", "Coffee")
	b.Tap("Add")
	b.Tap("Coffee")
	b.WaitFor(`JSON.parse(localStorage.groceries).held.length === 2`)
	b.Reload()
	b.WaitText("2 changes will be saved")
	b.WaitText("In the basket")

	desktop.Up()
	awaitList(`"name":"Coffee","person":"owner","done":true`)
	b.Tap("Clear")
	b.WaitGone("out of reach")
	b.WaitGone("In the basket")
	b.Tap("Coffee") // it is now offered as something often bought
	awaitList(`"name":"Coffee","person":"owner","done":false`)
}
