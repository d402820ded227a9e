package rig

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/tailgate-dev/tailgate/share/driver"
)

// Grant is what `tailgate grant create` printed and wrote.
type Grant struct {
	driver.Grant
	ID, File, Command string
}

// Grant returns a new grant to an app.
func (m *Machine) Grant(app, driverID string, flags ...string) (g Grant) {
	m.t.Helper()
	m.JSON(&g, append([]string{"grant", "create", app, "--driver", driverID, "--file", filepath.Join(m.t.TempDir(), "grant.json")}, flags...)...)
	content, err := os.ReadFile(g.File)
	if err == nil {
		err = json.Unmarshal(content, &g.Grant)
	}
	if err != nil {
		m.t.Fatal(err)
	}
	return g
}

// Holding returns c as the holder of a grant, with its requests aimed at the grant's route.
func (c Client) Holding(g Grant) Client {
	c = c.At(strings.TrimSuffix(g.BaseURL, "/"))
	c.Token, c.ID = g.Token, g.ID
	return c
}
