package sqlite

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path"
)

// CheckFormat refuses the database at file, without writing to it, if a later
// version has migrated it. schemas hold the migrations of all of its owners:
// they are only ever added to, so a database that has had more is newer.
// Other faults are left for Open to explain.
func CheckFormat(file string, schemas ...fs.FS) error {
	known := 0
	for _, schema := range schemas {
		err := fs.WalkDir(schema, ".", func(name string, _ fs.DirEntry, err error) error {
			if path.Ext(name) == ".sql" {
				known++
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if had := migrationsHad(file); had > known {
		return fmt.Errorf("%s was written by a newer Tailgate (format %d; this one reads up to %d), and is left as it is: upgrade Tailgate", file, had, known)
	}
	return nil
}

func migrationsHad(file string) (count int) {
	options := "mode=ro"
	if _, err := os.Stat(file + "-wal"); err != nil {
		options += "&immutable=1" // or even a reader would leave a journal behind
	}
	pool, err := sql.Open("sqlite", uri(file, options))
	if err != nil {
		return 0
	}
	defer pool.Close()
	count, _, _ = One(&DB{pool: pool}, SQL(`SELECT sum(version) FROM schema_versions`), Column[int])
	return count
}
