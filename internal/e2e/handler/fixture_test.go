package handler

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

// secret is that of every host and device that a test makes up.
const secret = "only-a-test-knows-this-secret"

var secretHash = fmt.Sprintf("%x", sha256.Sum256([]byte(secret)))

func hostID(n int) string     { return fmt.Sprintf("h_%016x", n) }
func deviceID(n int) string   { return fmt.Sprintf("d_%016x", n) }
func envelopeID(n int) string { return fmt.Sprintf("envelope-%07d", n) }

func sealed(n int) map[string]any {
	return map[string]any{"id": envelopeID(n), "nonce": "0123456789abcdef", "ct": "c2VhbGVk"}
}

func gatewayOf(m *rig.Machine) api.HandlerGateway {
	var status struct{ Handler api.HandlerGateway }
	m.JSON(&status, "status")
	return status.Handler
}

func at(c rig.Client, url, token string) rig.Client {
	c.URL, c.Token = url, token
	return c
}

// expect checks the status of an answer, and returns its body.
func expect(c rig.Client, status int, route string, body any) string {
	c.T.Helper()
	resp, err := c.Send(c.T.Context(), route, body)
	if err != nil {
		c.T.Fatal(err)
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != status {
		c.T.Fatalf("%s: got %s %s (%v), want %d", route, resp.Status, answer, err, status)
	}
	return string(answer)
}

func queueOf(host rig.Client) (ids []string) {
	var queue struct{ Envelopes []struct{ ID string } }
	host.Must("GET /v1/host/queue", nil, &queue)
	for _, e := range queue.Envelopes {
		ids = append(ids, e.ID)
	}
	return ids
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// write saves a string as it is, and anything else as JSON.
func write(t testing.TB, path string, content any) {
	t.Helper()
	doc, err := json.MarshalIndent(content, "", "  ")
	if text, ok := content.(string); ok {
		doc = []byte(text)
	}
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, doc, 0o600)); err != nil {
		t.Fatal(err)
	}
}

// stateOf returns a state.json in which device n belongs to host n%hosts.
func stateOf(hosts, devices int) string {
	state := map[string]map[string]any{"hosts": {}, "devices": {}}
	for n := range hosts {
		state["hosts"][hostID(n)] = map[string]any{"name": "laptop", "secretHash": secretHash, "at": 1.7e9 + 0.25}
	}
	for n := range devices {
		state["devices"][deviceID(n)] = map[string]any{"host": hostID(n % hosts), "tokenHash": secretHash, "at": 1.7e9}
	}
	doc, _ := json.MarshalIndent(state, "", "  ")
	return string(doc)
}
