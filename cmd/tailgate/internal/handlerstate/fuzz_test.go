package handlerstate

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/text"
)

// FuzzState checks that a state reaches the relay as it was read, and that a refusal is safe to print and names the file.
func FuzzState(f *testing.F) {
	f.Add(`{"hosts":{"h_1":{"name":"a","secretHash":"00","at":1.5}},"devices":{"d_1":{"host":"h_1","tokenHash":"11"}}}`, `{"id":"a","nonce":"b","ct":"c","dev":"d_1","at":2}`)
	f.Add("\uFEFF{\"Hosts\":{}}\r\n", `{"at":"\u001b[2J"}`)
	f.Add(`{"hosts":{"\u001b":{},"\u001b":{}}}`, ``)
	dir := f.TempDir()
	queue := filepath.Join(dir, "state.queue", "h_1")
	if err := os.MkdirAll(queue, 0o700); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, state, envelope string) {
		for path, content := range map[string]string{filepath.Join(dir, stateFile): state, filepath.Join(queue, "1.json"): envelope} {
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		got, err := Read(dir)
		if err != nil {
			if !strings.Contains(err.Error(), dir) || text.Safe(err.Error()) != err.Error() {
				t.Errorf("refused with %q", err)
			}
			return
		}
		var arrived api.HandlerState
		sent, err := json.Marshal(got)
		if err != nil || json.Unmarshal(sent, &arrived) != nil || !reflect.DeepEqual(arrived, got) || len(got.Queue) != 1 || len(got.Queue["h_1"]) != 1 {
			t.Errorf("%+v arrives as %+v (%v)", got, arrived, err)
		}
	})
}
