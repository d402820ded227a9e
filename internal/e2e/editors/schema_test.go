package editors

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

// schema is ACP's own, as the Go SDK ships it.
type schema struct {
	t    *testing.T
	defs map[string]*jsonschema.Schema
	// met has the definitions that a message has been checked against.
	met map[string]*jsonschema.Resolved
}

func loadSchema(t *testing.T) *schema {
	t.Helper()
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/coder/acp-go-sdk").Output()
	if err != nil {
		t.Fatal(err)
	}
	var whole jsonschema.Schema
	encoded, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema", "schema.json"))
	if err == nil {
		err = json.Unmarshal(encoded, &whole)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &schema{t: t, defs: whole.Defs, met: map[string]*jsonschema.Resolved{}}
}

// check validates a message. The method of a response is that of its request.
func (s *schema) check(frame []byte, answers string) {
	s.t.Helper()
	var m struct {
		JSONRPC, Method string
		Params, Result  any
	}
	if err := json.Unmarshal(frame, &m); err != nil || m.JSONRPC != "2.0" {
		s.t.Fatalf("%s is no JSON-RPC: %v", frame, err)
	}
	method, body := m.Method, m.Params
	if method == "" {
		method, body = answers, m.Result
	}
	for name, def := range s.defs {
		if def.Extra["x-method"] != method || strings.HasSuffix(name, "Response") != (m.Method == "") {
			continue
		}
		var err error
		if s.met[name] == nil {
			s.met[name], err = (&jsonschema.Schema{Ref: "#/$defs/" + name, Defs: s.defs}).Resolve(nil)
		}
		if err == nil {
			err = s.met[name].Validate(body)
		}
		if err != nil {
			s.t.Errorf("%s is no %s: %v", frame, name, err)
		}
		return
	}
	s.t.Errorf("ACP has no place for %s", frame)
}

func TestWhatIsSentFitsTheSchema(t *testing.T) {
	t.Parallel()
	acp, m := loadSchema(t), rig.Start(t)
	m.Run("agent", "add", "tapped", "--", "sh", "-c", `while IFS= read -r line; do printf '%s\n' "$line" >>sent; printf '%s\n' "$line"; done | "$0"`, rig.ScriptedAgent(t))
	s, _ := tryDial(m.Script(), "/v1/agents/"+m.HostID+".tapped/acp")
	call := func(method string, params object) (got message) {
		for s.send(method, params); ; {
			_, frame, err := s.Read(s.ctx)
			if got = (message{}); err != nil || json.Unmarshal(frame, &got) != nil {
				t.Fatalf("%s: got %s, %v", method, frame, err)
			}
			acp.check(frame, method)
			switch got.Method {
			case "":
				return got
			case "session/request_permission":
				s.reply(got.ID, object{"outcome": object{"outcome": "selected", "optionId": "yes"}})
			case "elicitation/create":
				s.reply(got.ID, object{"action": "accept", "content": object{"colour": "r", "sizes": []string{"S"}, "count": 3, "gift": "true"}})
			}
		}
	}
	call("initialize", withForms())
	id := call("session/new", object{"cwd": m.Project}).Result.SessionID
	call("session/set_mode", object{"sessionId": id, "modeId": "auto"})
	call("session/set_config_option", object{"sessionId": id, "configId": "mode", "value": "ask"})
	call("session/prompt", object{"sessionId": id, "prompt": []object{
		{"type": "text", "text": "think: Hm.\nplan: Look, Leap\nusage\nread: none\nwrite: made\nask: form"},
		{"type": "image", "mimeType": "image/png", "data": []byte("\x89PNG\r\n\x1a\n....")},
	}})
	call("session/list", object{})
	call("session/load", object{"sessionId": id})
	call("session/resume", object{"sessionId": id})

	sent, err := os.ReadFile(filepath.Join(m.Project, "sent"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(sent)) {
		answers := "session/request_permission"
		if strings.Contains(line, `"action"`) {
			answers = "elicitation/create"
		}
		acp.check([]byte(line), answers)
	}
	for _, name := range []string{"PromptRequest", "RequestPermissionResponse", "CreateElicitationResponse", "SessionNotification"} {
		if acp.met[name] == nil {
			t.Errorf("no %s was checked", name)
		}
	}
}
