package config

import (
	"bytes"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/home"
	"github.com/tailgate-dev/tailgate/internal/text"
)

// FuzzEdit replaces one agent in any config. Edit saves a result whose tables
// read back as meant, so such a result must also have kept everything else.
func FuzzEdit(f *testing.F) {
	for _, doc := range []string{
		"name = 'desk'\n# mine\n[agents.a]\ncommand = ['x', # why\n 'y']\n[agents.a.env]\nK = \"\"\"\n[v]\"\"\"\n[projects.p]\npath = '/p'\n",
		"agents.a.command = ['x']\r\nlisten = '127.0.0.1:1'\r\n[tailnet]\r\nhostname = 'h'", "[agents]\na = {command = ['x']}\nb.command = ['y']\n[push]\nsubject = 's'",
		"[Agents.\"a\"]\ncommand = ['x']\n[mcp_servers.m]\ncommand = ['m']", "[agents.a]\n[agents.a]", "", "# mine\n[agents.a]\ncommand = ['x']",
	} {
		f.Add(doc, "a", "it's \"quoted\"\n")
	}
	dir := home.Dir(f.TempDir())
	f.Fuzz(func(t *testing.T, doc, name, argument string) {
		want, err := parse(dir, []byte(doc))
		if err != nil {
			if !strings.Contains(err.Error(), fileName) {
				t.Errorf("refused with %q", err)
			}
			return
		}
		before, agents := want.tables(), map[string]Agent{}
		maps.Copy(agents, want.Agents)
		agents[name] = Agent{Command: []string{"agent", text.Safe(argument)}}
		if want.Agents = agents; want.normalize(dir) != nil {
			return
		}
		edited, err := rewrite([]byte(doc), before, want.tables())
		if err != nil {
			t.Fatal(err)
		}
		got, err := parse(dir, edited)
		if err != nil || !reflect.DeepEqual(got.tables(), want.tables()) {
			if doc == "" {
				t.Errorf("a new file cannot be written: %q, %v", edited, err)
			}
			return
		}
		got.Agents, got.Projects = want.Agents, want.Projects
		if !reflect.DeepEqual(got, want) || strings.HasPrefix(doc, "# mine\n") && !bytes.Contains(edited, []byte("# mine")) {
			t.Errorf("more was changed:\n%s", edited)
		}
	})
}
