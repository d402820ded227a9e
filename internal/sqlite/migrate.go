package sqlite

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
)

const versionsTable = `CREATE TABLE IF NOT EXISTS schema_versions (owner TEXT PRIMARY KEY, version INTEGER NOT NULL) STRICT`

// Migrate brings the tables of owner up to date. files holds its migrations as
// migrations/001_name.sql, 002_name.sql and so on. Each runs once, in a
// transaction. Tables written by a later version are refused untouched.
func (db *DB) Migrate(owner string, files fs.FS) error {
	names, err := fs.Glob(files, "migrations/*.sql")
	if err != nil {
		return err
	}
	if err := db.Append(SQL(versionsTable)); err != nil {
		return fmt.Errorf("preparing %s: %w", db.path, err)
	}
	done, _, err := One(db, SQL(`SELECT version FROM schema_versions WHERE owner = ?`, owner), Column[int])
	if err != nil {
		return fmt.Errorf("reading %s: %w", db.path, err)
	}
	if done > len(names) {
		return fmt.Errorf("%s was written by a newer Tailgate (%s format %d; this one reads up to %d): upgrade Tailgate", db.path, owner, done, len(names))
	}
	for version := done + 1; version <= len(names); version++ {
		name := names[version-1]
		if !strings.HasPrefix(path.Base(name), fmt.Sprintf("%03d_", version)) {
			return fmt.Errorf("migration %s of %s should be number %d", name, owner, version)
		}
		script, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		// Append will do: a migration lost to a power cut runs again.
		err = db.Append(SQL(string(script)), SQL(`INSERT OR REPLACE INTO schema_versions VALUES (?, ?)`, owner, version))
		if err != nil {
			return fmt.Errorf("migrating %s with %s %s: %w", db.path, owner, name, err)
		}
	}
	return nil
}
