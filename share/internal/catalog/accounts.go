package catalog

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailgate-dev/tailgate/internal/account"
	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/config"
	"github.com/tailgate-dev/tailgate/internal/text"
	"github.com/tailgate-dev/tailgate/internal/wire"
	"github.com/tailgate-dev/tailgate/share/internal/agent"
)

const (
	// loginsFolder, in the home, has a folder for each account whose agent stores its login.
	loginsFolder   = "logins"
	maxDescription = 200
)

// accounts leaves a folder that cannot be read to `tailgate account list` and doctor.
func (c *Catalog) accounts() []account.Account {
	accounts, _ := account.List(c.Home)
	return accounts
}

// Usable lists the accounts that spec may run under.
func (c *Catalog) Usable(spec agent.Spec) []wire.Account {
	now, usable := c.current(), []wire.Account{}
	for _, a := range c.accounts() {
		if now.check(a, spec) == nil {
			usable = append(usable, wire.Account{Name: a.Name, Description: text.Line(a.Description, maxDescription), Plan: text.Line(a.Plan, maxDescription)})
		}
	}
	return usable
}

// Pick returns the name of an account that spec may run under. A refusal is a *wire.Error.
func (c *Catalog) Pick(spec agent.Spec, typed string) (string, error) {
	a, refusal := c.account(spec, typed)
	if refusal != nil {
		return "", refusal
	}
	return a.Name, nil
}

func (c *Catalog) account(spec agent.Spec, typed string) (account.Account, *wire.Error) {
	a, found := account.Find(c.accounts(), typed)
	if !found {
		return a, wire.NotFound.Errorf("The desktop has no account %.80q. `tailgate account list` there shows those that it has.", typed).In("account")
	}
	if refusal := c.current().check(a, spec); refusal != nil {
		return a, refusal.In("account")
	}
	return a, nil
}

func (e entries) check(a account.Account, spec agent.Spec) *wire.Error {
	program, context := e.agents[spec.Agent], e.projects[spec.Project].Context
	allowed := spec.Project == "" || a.Allows(context) // a sign-in is in no project
	switch hasToken := a.Token.Kind() != ""; {
	case a.Problem != nil:
		return wire.InvalidParams.Errorf("The file of the account %s has a mistake. `tailgate account list` on the desktop shows it.", a.Name)
	case !program.Serves(spec.Agent, a.Harness):
		return wire.InvalidParams.Errorf("The account %s is for %.80s, not for %s. Choose another.", a.Name, a.Harness, spec.Agent)
	case !allowed && context == "":
		return wire.PermissionDenied.Errorf("The account %s is only for projects in its contexts, and %s has none. Choose another, or give the project one with `tailgate project add --context`.", a.Name, spec.Project)
	case !allowed:
		return wire.PermissionDenied.Errorf("The account %s may not be used in %s, whose context is %.80s. Choose another, or add that to its contexts.", a.Name, spec.Project, context)
	case hasToken && program.TokenVariable() == "":
		return wire.InvalidParams.Errorf("Tailgate does not know where %s takes a token. Give it a token_env = \"…\" in the desktop's config.toml.", spec.Agent)
	case !hasToken && program.LoginHabits().FolderEnv == "":
		return wire.InvalidParams.Errorf("The account %s has no token, which %s needs. Give it one in its file.", a.Name, spec.Agent)
	}
	return nil
}

// withoutTokens removes the variables that accounts keep their tokens in.
func (c *Catalog) withoutTokens(env []string) []string {
	var names []string
	for _, a := range c.accounts() {
		names = append(names, strings.TrimSpace(a.Token.Env))
	}
	return without(env, names...)
}

func without(env []string, names ...string) []string {
	return slices.DeleteFunc(env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name != "" && slices.Contains(names, name)
	})
}

// launchEnv returns the whole environment of an agent, and the token in it if its account has one.
func (c *Catalog) launchEnv(ctx context.Context, program config.Agent, spec agent.Spec) (env []string, token string, err error) {
	if env = c.envOf(program, spec); spec.Account == "" {
		return env, "", nil
	}
	a, refusal := c.account(spec, spec.Account)
	if refusal != nil {
		return nil, "", agent.Failure(refusal.Data.Detail)
	}
	if env, err = c.underAccount(env, program, a); err != nil || a.Token.Kind() == "" {
		return env, "", err
	}
	if token, err = a.Resolve(ctx, c.Environ()); err != nil {
		return nil, "", agent.SignedOutf("The token of the account %s is not to be had: %v. Mend that on the desktop, then send your prompt again.", a.Name, err)
	}
	return append(env, program.TokenVariable()+"="+token), token, nil
}

// loginEnv returns the whole environment of an agent's login command. A refusal is a *wire.Error.
func (c *Catalog) loginEnv(program config.Agent, spec agent.Spec) ([]string, error) {
	env := c.envOf(program, spec)
	if spec.Account == "" {
		return env, nil
	}
	a, refusal := c.account(spec, spec.Account)
	if refusal != nil {
		return nil, refusal
	}
	if a.Token.Kind() != "" { // the login would replace the user's own, and be outranked by the token
		return nil, wire.UnsupportedControl.Errorf("The account %s uses a token, which signing in does not renew. Replace the token where its %s reference points, then send the prompt again.", a.Name, a.Token.Kind())
	}
	env, err := c.underAccount(env, program, a)
	if err != nil {
		return nil, wire.StorageUnavailable.Errorf("%v", err)
	}
	return env, nil
}

// underAccount changes env so that the agent can use no login but the account's.
func (c *Catalog) underAccount(env []string, program config.Agent, a account.Account) ([]string, error) {
	habits, hasToken := program.LoginHabits(), a.Token.Kind() != ""
	env = without(env, append(habits.Rivals, program.TokenVariable())...)
	if habits.PlanEnv != "" && a.Plan != "" {
		env = append(env, habits.PlanEnv+"="+strings.ToLower(text.Line(a.Plan, maxDescription)))
	}
	if habits.NoConnectors != "" && !a.Connectors {
		env = append(env, habits.NoConnectors)
	}
	if habits.FolderEnv == "" || hasToken && habits.TokenWins {
		return env, nil
	}
	folder := filepath.Join(c.Home.Path(loginsFolder), a.Name)
	var files map[string]string
	if hasToken {
		// Apart from a login that the account may have had before, which would outrank the token.
		folder, files, env = folder+".token", habits.TokenFiles, append(env, habits.TokenEnv...)
	}
	if err := makeFolder(folder, files); err != nil {
		return nil, agent.Failf("The folder of the account %s cannot be made (%v). Run `tailgate doctor` on the desktop.", a.Name, err)
	}
	return append(env, habits.FolderEnv+"="+folder), nil
}

// makeFolder writes those of files that the folder lacks.
func makeFolder(folder string, files map[string]string) error {
	err := os.MkdirAll(folder, 0o700)
	for name, content := range files {
		if _, missing := os.Stat(filepath.Join(folder, name)); errors.Is(missing, fs.ErrNotExist) {
			err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
		}
	}
	return err
}

// ProbeAccounts tries every account as a session would, and starts no agent.
func (c *Catalog) ProbeAccounts(ctx context.Context) []api.AccountProbe {
	return account.Probe(ctx, c.Home, c.current().agents, c.Environ())
}
