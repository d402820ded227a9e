package config

import (
	"maps"
	"os/exec"
	"slices"
	"strings"
)

type knownAgent struct {
	name    string
	command []string
	npm     string
}

var wellKnown = []knownAgent{
	{"claude", []string{"claude-agent-acp"}, "@agentclientprotocol/claude-agent-acp"},
	{"codex", []string{"codex-acp"}, "@agentclientprotocol/codex-acp"},
	{"gemini", []string{"gemini", "--acp"}, "@google/gemini-cli"},
	{"opencode", []string{"opencode", "acp"}, "opencode-ai"},
}

func wellKnownNamed(name string) (knownAgent, bool) {
	i := slices.IndexFunc(wellKnown, func(k knownAgent) bool { return strings.EqualFold(k.name, name) })
	if i < 0 {
		return knownAgent{}, false
	}
	return wellKnown[i], true
}

// Startable returns the agents that may be started: those in the config, and
// the well-known ones on PATH. Each has its Command.
func (c Config) Startable() map[string]Agent {
	agents := map[string]Agent{}
	maps.Copy(agents, c.Agents)
	for _, known := range wellKnown {
		name, agent, configured := Lookup(c.Agents, known.name)
		if !configured {
			name = known.name
		}
		if _, err := exec.LookPath(known.command[0]); err == nil && len(agent.Command) == 0 {
			agent.Command = slices.Clone(known.command)
			agents[name] = agent
		}
	}
	maps.DeleteFunc(agents, func(_ string, a Agent) bool { return a.Disabled || len(a.Command) == 0 })
	return agents
}

// WellKnown returns the names of the agents that are looked for on PATH.
func WellKnown() []string {
	names := make([]string, len(wellKnown))
	for i, known := range wellKnown {
		names[i] = known.name
	}
	return names
}

// InstallCommand returns the command that installs a well-known agent, or "".
func InstallCommand(name string) string {
	if known, ok := wellKnownNamed(name); ok {
		return "npm install -g " + known.npm
	}
	return ""
}
