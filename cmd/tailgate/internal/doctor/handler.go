package doctor

import (
	"cmp"
	"context"
	"net/http"

	"github.com/tailgate-dev/tailgate/cmd/tailgate/internal/daemon"
	"github.com/tailgate-dev/tailgate/internal/api"
)

// checkHandler says nothing to those who do not use Handler.
func (p Patient) checkHandler(ctx context.Context) []Check {
	if p.Status.Relay != nil {
		return nil
	}
	var list struct{ Hosts []api.HandlerHost }
	err := p.Desk.Call(ctx, http.MethodGet, "/v1/handler/hosts", nil, &list)
	gateway := p.Status.Handler
	if gateway == nil && len(list.Hosts) > 0 {
		return []Check{Warn.of("handler", "Handler's gateway has hosts, and is off; start Tailgate with --handler-listen")}
	}
	if gateway == nil {
		return nil
	}
	switch err, url := cmp.Or(err, daemon.CheckHandlerClient(gateway.Client)), cmp.Or(gateway.TailnetURL, gateway.URL); {
	case err != nil:
		return []Check{Fail.of("handler", "%v", err)}
	case len(list.Hosts) == 0:
		return []Check{Note.of("handler", "the gateway at %s has no host; add one with `tailgate handler add-host NAME`", url)}
	case gateway.Client == "":
		return []Check{Note.of("handler", "the gateway at %s serves no phone client; name its folder with --handler-client", url)}
	default:
		return []Check{OK.of("handler", "the gateway is at %s", url)}
	}
}
