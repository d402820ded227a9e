package session

import (
	"testing"

	"github.com/tailgate-dev/tailgate/internal/wire"
)

func TestRequestsStoredBeforeAccountsStillMatch(t *testing.T) {
	const stored = "baef2f3bf1e6e138b90ca0da9f7954f6dd9cf49994dadf92bb55d9331bb60d79" // from the older home in internal/e2e/testdata
	p := wire.CreateParams{Agent: "demo", Project: "shop", Source: "cli"}
	if got := requestOf(p); got != stored {
		t.Errorf("got %s, want %s", got, stored)
	}
	if p.Account = "work"; requestOf(p) == stored {
		t.Error("a request under an account passes for one under none")
	}
}
