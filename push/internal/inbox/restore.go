package inbox

import (
	"time"

	"github.com/tailgate-dev/tailgate/internal/sqlite"
)

// MarkRestored returns what records that the database has just come from a backup.
func MarkRestored() sqlite.Statement {
	return sqlite.SQL(`REPLACE INTO restores (rowid, at) VALUES (1, ?)`, time.Now().UnixMilli())
}

// RestoredAt returns when that last was, or the zero Time.
func (s Store) RestoredAt() (time.Time, error) {
	at, _, err := sqlite.One(s.db, sqlite.SQL(`SELECT at FROM restores`), func(t *time.Time) []any { return []any{sqlite.Time(t)} })
	return at, err
}
