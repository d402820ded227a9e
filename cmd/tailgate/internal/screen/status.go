package screen

import (
	"cmp"
	"strings"

	"github.com/tailgate-dev/tailgate/cmd/tailgate/internal/daemon"
	"github.com/tailgate-dev/tailgate/internal/config"
	"github.com/tailgate-dev/tailgate/internal/tailnet"
)

// Status shows what `tailgate status` reports.
func (s *Screen) Status(status daemon.Status) {
	s.summary(status)
	switch node := status.Tailnet; {
	case node == nil:
		s.field(plain, "Tailnet", "off; `tailgate up --tailnet` joins one")
	case node.Step != tailnet.StepReady:
		s.field(red, "Tailnet", "not reachable. "+nextStep(*node))
	default:
		s.field(plain, "Tailnet", strings.TrimSpace(status.TailnetURL+" "+node.Problem))
	}
	s.field(plain, "Desktop", status.Name+" ("+status.HostID+")")
	s.field(plain, "Home", status.Home)
}

func (s *Screen) summary(status daemon.Status) {
	s.styledf(bold, "Tailgate is up.")
	s.field(plain, "Address", status.URL)
	if status.PublicURL != "" {
		s.field(plain, "Public", status.PublicURL)
	}
	s.field(plain, "Projects", cmp.Or(strings.Join(status.Projects, ", "), "none; add one with `tailgate project add DIR`"))
	s.field(plain, "Agents", cmp.Or(strings.Join(status.Agents, ", "), "none"))
}

func (s *Screen) field(st style, name, value string) { s.styledf(st, "  %-9s %s", name, value) }

// NoAgents says how to get an agent.
func (s *Screen) NoAgents() {
	s.Linef("No coding agent was found. Install one, and it shows up by itself:")
	for _, name := range config.WellKnown() {
		s.field(plain, name, config.InstallCommand(name))
	}
	s.Linef("Any other that speaks ACP: tailgate agent add NAME -- COMMAND")
}
