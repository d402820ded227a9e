//go:build unix

package grants

import (
	"testing"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/testkit/browser"
)

func TestSettingsListAndRevokeGrants(t *testing.T) {
	t.Parallel()
	phone := browser.Start(t, browser.Options{})
	m, _ := upWithShop(t)
	earlier := m.Grant("shop", "http", "--read-only")
	phone.Open(m.Code().URL)
	phone.Tap("Settings")
	phone.WaitText("http driver · read-only")
	m.Grant("shop", "browser")
	phone.WaitText("browser driver")

	phone.Tap("Revoke http grant to shop")
	phone.Tap("Revoke")
	phone.WaitGone("http driver")
	m.Anonymous().Holding(earlier).Refused(api.Revoked, "GET /x", nil)
}
