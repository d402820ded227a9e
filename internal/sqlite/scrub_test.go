package sqlite

import (
	"bytes"
	"os"
	"testing"
)

func TestScrubSaysWhenAReaderKeepsDeletedRows(t *testing.T) {
	const secret = "the deleted row"
	db := open(t)
	err := db.Write(SQL(`PRAGMA busy_timeout = 0`), SQL(`CREATE TABLE t (s TEXT)`), SQL(`INSERT INTO t VALUES (?), ('')`, secret))
	if err != nil {
		t.Fatal(err)
	}
	err = Scan(db, SQL(`SELECT s FROM t`), Column[string], func(string) bool {
		if err := db.Write(SQL(`DELETE FROM t`)); err != nil {
			t.Error(err)
		}
		if db.Scrub() == nil {
			t.Error("it claimed to have scrubbed what a reader still sees")
		}
		return false
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := db.Scrub(); err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{db.path, db.path + "-wal"} {
		if content, err := os.ReadFile(file); err != nil || bytes.Contains(content, []byte(secret)) {
			t.Errorf("%s still has the row (%v)", file, err)
		}
	}
}
