package doctor

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/config"
	"github.com/tailgate-dev/tailgate/internal/tailnet"
)

const (
	// maxSkew is how far a clock may be off. Codes and tokens last only minutes.
	maxSkew      = time.Minute
	clockTimeout = 5 * time.Second
)

// checkTailnet stops at the first step that the node has not passed.
func (p Patient) checkTailnet() []Check {
	node := p.Status.Tailnet
	switch {
	case node == nil && p.Status.Relay != nil:
		return []Check{Note.of("node", "none is needed: the relay is dialled directly")}
	case node == nil && p.Status.PublicURL != "":
		return []Check{Note.of("node", "the tailnet is off; phones come through your proxy at %s, which is not checked", p.Status.PublicURL)}
	case node == nil:
		return []Check{Note.of("node", "the tailnet is off, so no phone can connect; `tailgate up --tailnet` turns it on")}
	case !node.Passed(tailnet.StepApproval):
		return []Check{Fail.of("node", "%s", node.Advice())}
	}
	checks := []Check{OK.of("node", "%s, signed in as %s", node.Name, node.Login), expiry(node.KeyExpiry)}
	switch {
	case p.Status.Relay != nil: // a joined desktop serves nothing
	case !node.Passed(tailnet.StepMagicDNS):
		return append(checks, Fail.of("magicdns", "%s", node.Advice()))
	case node.Step != tailnet.StepReady:
		return append(checks, OK.of("magicdns", "on"), Fail.of("certificate", "%s", node.Advice()))
	default:
		checks = append(checks, OK.of("magicdns", "on"), OK.of("certificate", "valid until %s", node.CertExpiry.Format(time.DateOnly)))
	}
	if node.Problem != "" {
		checks = append(checks, Warn.of("tailnet", "%s", node.Problem))
	}
	return checks
}

func expiry(key time.Time) Check {
	switch {
	case key.IsZero():
		return OK.of("key expiry", "the node's key does not expire")
	case time.Until(key) < tailnet.KeyNotice:
		return Warn.of("key expiry", "the node's key expires on %s; disable key expiry for it in the tailnet's admin console", key.Format(time.DateOnly))
	}
	return OK.of("key expiry", "the node's key lasts until %s", key.Format(time.DateOnly))
}

func (p Patient) checkFunnel() []Check {
	funnel := p.Status.Funnel
	if funnel == nil {
		return nil
	}
	const policy = "it needs HTTPS certificates on, and these lines in the tailnet's policy file (for a tagged node, make its tag the target):\n" + tailnet.FunnelPolicy
	switch {
	case funnel.Open:
		return []Check{OK.of("funnel", "the internet can open public guest links, and nothing else; %s", policy)}
	case funnel.Wanted && p.Status.Tailnet.MayFunnel:
		return []Check{Fail.of("funnel", "%s", funnel.Problem)}
	case funnel.Wanted:
		return []Check{Fail.of("funnel", "it is switched on, but the tailnet does not allow it; %s", policy)}
	case p.Status.Tailnet.MayFunnel:
		return []Check{Note.of("funnel", "off; `tailgate funnel on` opens guest links to the internet")}
	}
	return []Check{Note.of("funnel", "off; for `tailgate funnel on`, %s", policy)}
}

func (p Patient) checkTunnels(ctx context.Context) (checks []Check) {
	if relay := p.Status.Relay; relay != nil {
		if relay.Connected {
			return []Check{OK.of("tunnel", "connected to %s", relay.URL)}
		}
		return []Check{Fail.of("tunnel", "%s", cmp.Or(relay.Problem, "still connecting to "+relay.URL+"; try again in a moment"))}
	}
	var listed api.Directory
	if err := p.Desk.Call(ctx, http.MethodGet, "/v1/hosts", nil, &listed); err != nil {
		return []Check{Fail.of("tunnel", "%v", err)}
	}
	online := 0
	for _, host := range listed.Hosts {
		if host.Online {
			online++
			continue
		}
		checks = append(checks, Warn.of("tunnel", "%s (%s) has been offline since %s; wake it, and run `tailgate doctor` there",
			host.Name, host.ID, host.LastSeen.Local().Format(time.DateTime)))
	}
	if len(listed.Hosts) == 0 {
		return []Check{Warn.of("tunnel", "no desktop has connected; bring one in with `tailgate invite`")}
	}
	if online > 0 {
		checks = append(checks, OK.of("tunnel", "desktops online: %d of %d", online, len(listed.Hosts)))
	}
	return checks
}

// checkClock compares with a machine that Tailgate talks to anyway.
func (p Patient) checkClock(ctx context.Context, cfg config.Config) Check {
	ctx, cancel := context.WithTimeout(ctx, clockTimeout)
	defer cancel()
	var health api.Health
	var err error
	other := "the relay"
	switch {
	case p.Status.Relay != nil:
		err = p.Desk.Call(ctx, http.MethodGet, "/v1/health", nil, &health)
	case p.Status.Tailnet != nil:
		other = "the control server"
		health.Time, err = tailnet.ControlTime(ctx, cfg.Tailnet.ControlURL)
	default:
		return Note.of("clock", "not checked: Tailgate talks to no other machine")
	}
	if err != nil {
		return Note.of("clock", "not checked: %s does not answer", other)
	}
	if skew := time.Since(health.Time).Abs(); skew > maxSkew {
		return Fail.of("clock", "it is %v off that of %s; turn on automatic time on both", skew.Round(time.Second), other)
	}
	return OK.of("clock", "agrees with %s", other)
}
