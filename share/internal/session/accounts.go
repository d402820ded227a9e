package session

import (
	"strings"

	"github.com/tailgate-dev/tailgate/internal/wire"
	"github.com/tailgate-dev/tailgate/share/internal/agent"
)

// Accounts knows under which accounts an agent may run in a project.
type Accounts interface {
	// Usable lists them.
	Usable(agent.Spec) []wire.Account
	// Pick returns the name of the one that a caller typed, or refuses with a *wire.Error.
	Pick(spec agent.Spec, typed string) (string, error)
}

// resolve turns what a caller named into what the desktop allows, or refuses.
func (m *Manager) resolve(agentName, project, account string) (agent.Spec, error) {
	spec, err := m.cfg.Resolve(agentName, project)
	if err == nil && strings.TrimSpace(account) != "" {
		spec.Account, err = m.cfg.Accounts.Pick(spec, account)
	}
	return spec, err
}

// ListAccounts returns the result of account.list.
func (m *Manager) ListAccounts(p wire.AccountsParams) (wire.Accounts, error) {
	spec, err := m.cfg.Resolve(p.Agent, p.Project)
	if err != nil {
		return wire.Accounts{}, err
	}
	return wire.Accounts{Accounts: m.cfg.Accounts.Usable(spec)}, nil
}

// requestOf hashes the params of session.create. With no account it gives
// what versions that knew of none have stored.
func requestOf(p wire.CreateParams) string {
	parts := []string{p.Agent, p.Project, p.Title, p.Source, p.Model}
	if p.Account != "" {
		parts = append(parts, "account", p.Account)
	}
	return digest(parts...)
}
