package sqlite

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func open(t *testing.T) *DB {
	db, err := Open(filepath.Join(t.TempDir(), "odd name?#%.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func scripts(sources ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for i, source := range sources {
		files["migrations/00"+string(rune('1'+i))+"_x.sql"] = &fstest.MapFile{Data: []byte(source)}
	}
	return files
}

func wantRows(t *testing.T, db *DB, want ...int) {
	t.Helper()
	if got, err := All(db, SQL(`SELECT n FROM t ORDER BY n`), Column[int]); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestMigrations(t *testing.T) {
	const first, second = `CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1);`, `INSERT INTO t VALUES (2);`
	db := open(t)
	if err := db.Migrate("a", scripts(first, second+` not SQL;`)); err == nil {
		t.Error("a broken migration passed")
	}
	wantRows(t, db, 1)
	for range 2 {
		if err := db.Migrate("a", scripts(first, second)); err != nil {
			t.Fatal(err)
		}
	}
	wantRows(t, db, 1, 2)
	if err := db.Migrate("a", scripts(first)); err == nil || !strings.Contains(err.Error(), "newer Tailgate") {
		t.Errorf("an older program got %v", err)
	}
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	db := open(t)
	if err := db.Migrate("a", scripts(`CREATE TABLE t (n INTEGER UNIQUE)`)); err != nil {
		t.Fatal(err)
	}
	insert := func(n int) Statement { return SQL(`INSERT INTO t VALUES (?)`, n) }
	if db.Write(insert(1), insert(1)) == nil {
		t.Error("a duplicate passed")
	}
	if err := db.Append(insert(2), insert(3)); err != nil {
		t.Fatal(err)
	}
	wantRows(t, db, 2, 3)
}

func TestOnlyWriteWaitsForTheDisk(t *testing.T) {
	const normal, full = 1, 2
	db := open(t)
	record := SQL(`INSERT INTO t SELECT synchronous FROM pragma_synchronous`)
	for _, err := range []error{db.Write(SQL(`CREATE TABLE t (n INTEGER)`)), db.Append(record), db.Write(record), db.Write(record)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	wantRows(t, db, normal, full, full)
}
