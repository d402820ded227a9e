package rig

import (
	"errors"
	"path/filepath"

	"github.com/tailgate-dev/tailgate/internal/home"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
)

// RestartAfter stops the machine, changes its desktop's database, and brings it up again.
// It is for states that would take too long to reach, such as old age.
func (m *Machine) RestartAfter(changes ...sqlite.Statement) {
	m.t.Helper()
	m.Stop()
	db, err := sqlite.Open(filepath.Join(m.Home, home.DesktopDB))
	if err == nil {
		err = errors.Join(db.Write(changes...), db.Close())
	}
	if err != nil {
		m.t.Fatal(err)
	}
	m.Up()
}
