package screen

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tailgate-dev/tailgate/internal/tailnet"
)

const dnsSettings = "https://login.tailscale.com/admin/dns"

// nextStep says what a node that is not ready is waiting for.
func nextStep(node tailnet.Status) string {
	var step string
	switch node.Step {
	case tailnet.StepConnecting:
		return cmp.Or(node.Problem, "Connecting to the tailnet…")
	case tailnet.StepSignIn:
		if node.LoginURL != "" {
			step = "Sign in to Tailscale: " + node.LoginURL
		}
	case tailnet.StepApproval:
		step = "Have an admin of the tailnet approve this machine."
	case tailnet.StepMagicDNS:
		step = "Turn on MagicDNS: " + dnsSettings
	case tailnet.StepHTTPS:
		step = "Turn on HTTPS Certificates: " + dnsSettings + " (a self-hosted control server needs --tls-cert and --tls-key instead)"
	case tailnet.StepCertificate:
		return cmp.Or(node.Problem, "Getting a certificate for "+node.Name+", which can take a minute…")
	case tailnet.StepReady:
	}
	return cmp.Or(strings.TrimSpace(node.Problem+" "+step), "Waiting for a sign-in link…")
}

// checklist prints a node's progress as it is made. It only ever adds lines,
// so it reads as well in a log as on a terminal, and keeps its links whole.
type checklist struct {
	screen  *Screen
	done    int    // how many milestones have been ticked
	waiting string // the last instruction
}

var steps = []tailnet.Step{
	tailnet.StepConnecting, tailnet.StepSignIn, tailnet.StepApproval, tailnet.StepMagicDNS,
	tailnet.StepHTTPS, tailnet.StepCertificate, tailnet.StepReady,
}

// advance ticks off what the node has passed, and says what it waits for.
func (c *checklist) advance(node tailnet.Status) {
	milestones := []struct {
		after tailnet.Step
		text  string
	}{
		{tailnet.StepApproval, "Signed in to the tailnet as " + cmp.Or(node.Login, node.Name)},
		{tailnet.StepMagicDNS, "MagicDNS is on"},
		{tailnet.StepCertificate, "HTTPS is on: https://" + node.Name},
	}
	passed := 0
	for _, milestone := range milestones {
		if slices.Index(steps, node.Step) <= slices.Index(steps, milestone.after) {
			break
		}
		if passed++; passed > c.done {
			c.tick(milestone.text)
		}
	}
	c.done = passed
	if node.Step != tailnet.StepReady {
		c.await(nextStep(node))
	} else if node.Problem != "" {
		c.await(node.Problem)
	}
}

func (c *checklist) tick(text string) {
	c.waiting = ""
	c.screen.styledf(green, "  ✓ %s", text)
}

func (c *checklist) await(instruction string) {
	if instruction != c.waiting {
		c.waiting = instruction
		c.screen.Linef("  → %s", instruction)
	}
}
