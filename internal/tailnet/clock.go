package tailnet

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"tailscale.com/ipn"
	"tailscale.com/tailcfg"
)

// ControlTime returns the time by a control server's clock, to the second. An
// empty URL means Tailscale's.
func ControlTime(ctx context.Context, controlURL string) (time.Time, error) {
	address := fmt.Sprintf("%s/key?v=%d", strings.TrimRight(cmp.Or(controlURL, ipn.DefaultControlURL), "/"), tailcfg.CurrentCapabilityVersion)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return time.Time{}, err
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return time.Time{}, err
	}
	defer resp.Body.Close()
	return http.ParseTime(resp.Header.Get("Date"))
}
