package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// opencode has no mode that asks. Each of its agents has a list of rules, of
// which the last to match decides. No fixed setting can make them all ask: a
// global one loses to an agent's own rules, and one that comes last would also
// lift what the user has denied. So we read the rules, and repeat them at the
// end with "ask" in place of "allow".

const (
	opencodeName   = "OpenCode" // as it introduces itself
	opencodeShrug  = "OpenCode service failure"
	opencodeConfig = "OPENCODE_CONFIG_CONTENT"
)

// opencodeActions are the permissions that must be asked for.
var opencodeActions = []string{"bash", "edit", "webfetch"}

type opencodeRule struct{ Permission, Pattern, Action string }

// opencodeProgram returns the words before "acp" if they run opencode, and otherwise nil.
func opencodeProgram(command []string) []string {
	program := command[:max(0, slices.Index(command, "acp"))]
	if !slices.ContainsFunc(program, func(word string) bool { return strings.Contains(filepath.Base(word), "opencode") }) {
		return nil
	}
	return program
}

// makeOpencodeAsk returns env with the config that makes program ask first in dir.
func makeOpencodeAsk(ctx context.Context, program []string, dir string, env []string) ([]string, error) {
	agents, err := listOpencodeAgents(ctx, program, dir, env)
	if err != nil {
		return nil, err
	}
	var config json.RawMessage
	for _, variable := range env {
		if value, ok := strings.CutPrefix(variable, opencodeConfig+"="); ok {
			config = json.RawMessage(value)
		}
	}
	for name, rules := range agents {
		for _, action := range opencodeActions {
			// A key that the user has too would keep its early place when the
			// two are merged. As a wildcard it is new, and goes last.
			key := action[:len(action)-1] + "?"
			if config, err = setLast(config, askingRules(rules, action), "agent", name, "permission", key); err != nil {
				return nil, fmt.Errorf("%s: %w", opencodeConfig, err)
			}
		}
	}
	return append(slices.Clone(env), opencodeConfig+"="+string(config)), nil
}

func listOpencodeAgents(ctx context.Context, program []string, dir string, env []string) (map[string][]opencodeRule, error) {
	// Not a pipe: opencode can exit before it has written all of a long list to one.
	listing, err := os.CreateTemp("", "tailgate-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(listing.Name())
	defer listing.Close()

	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, program[0], slices.Concat(program[1:], []string{"agent", "list"})...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, env, listing, &complaint, time.Second
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, errors.New(withLastWords(err.Error(), complaint.String()))
	}
	printed, err := os.ReadFile(listing.Name())
	if err != nil {
		return nil, err
	}
	return parseOpencodeAgents(printed)
}

var opencodeHeading = regexp.MustCompile(`(?m)^(.+) \((?:primary|subagent|all)\)\r?$`)

func parseOpencodeAgents(listing []byte) (map[string][]opencodeRule, error) {
	agents := map[string][]opencodeRule{}
	for _, at := range opencodeHeading.FindAllSubmatchIndex(listing, -1) {
		name := string(listing[at[2]:at[3]])
		var rules []opencodeRule
		if err := json.NewDecoder(bytes.NewReader(listing[at[1]:])).Decode(&rules); err != nil {
			return nil, fmt.Errorf("the rules of %s: %w", name, err)
		}
		agents[name] = rules
	}
	if len(agents) == 0 {
		return nil, errors.New("it listed no agents")
	}
	return agents, nil
}

// askingRules returns, as an object from pattern to action, rules that deny
// what the given ones deny of a permission, and ask for the rest.
func askingRules(rules []opencodeRule, permission string) json.RawMessage {
	asking := object{{"*", json.RawMessage(`"ask"`)}}
	for _, rule := range rules {
		if !matchesWildcard(rule.Permission, permission) {
			continue
		}
		action := json.RawMessage(`"ask"`)
		if rule.Action == "deny" {
			action = json.RawMessage(`"deny"`)
		}
		asking.setLast(rule.Pattern, action)
	}
	return asking.encode()
}

func matchesWildcard(pattern, name string) bool {
	expr := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
	matched, _ := regexp.MatchString("^"+expr+"$", name) // quoted, so it compiles
	return matched
}
