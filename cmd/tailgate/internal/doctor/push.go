package doctor

import (
	"context"
	"net/http"

	"github.com/tailgate-dev/tailgate/internal/api"
)

// checkPush goes by what each device's push service last said. It sends nothing, so no phone buzzes.
func (p Patient) checkPush(ctx context.Context) (checks []Check) {
	if p.Status.Relay != nil && (!p.Status.Relay.Admin || !p.Status.Relay.Connected) {
		return []Check{Note.of("push", "the relay sends notifications; run `tailgate doctor` there to check them")}
	}
	var list struct{ Subscriptions []api.PushStatus }
	if err := p.Desk.Call(ctx, http.MethodGet, "/v1/push/subscriptions", nil, &list); err != nil {
		return []Check{Warn.of("push", "%v", err)}
	}
	if len(list.Subscriptions) == 0 {
		return []Check{Note.of("push", "no device gets notifications; turn them on in Settings on your phone")}
	}
	for _, s := range list.Subscriptions {
		switch {
		case s.Last.At.IsZero():
			checks = append(checks, Note.of("push", "%s: nothing has been pushed yet; send a test from its Settings", s.Name))
		case s.Last.OK:
			checks = append(checks, OK.of("push", "%s: %s", s.Name, s.Last.Detail))
		case s.State == api.PushGone: // as happens to any browser that is no longer used
			checks = append(checks, Warn.of("push", "%s: %s", s.Name, s.Last.Detail))
		default:
			checks = append(checks, Fail.of("push", "%s: %s", s.Name, s.Last.Detail))
		}
	}
	return checks
}
