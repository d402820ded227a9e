package sqlite

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// Without its lock, another process that closed the database would delete the log under this one.
func TestASecondOpenKeepsTheLockOfTheFirst(t *testing.T) {
	db := open(t)
	if err := db.Write(SQL(`CREATE TABLE t (n INTEGER)`)); err != nil {
		t.Fatal(err)
	}
	if err := Check(db.path); err != nil {
		t.Fatal(err)
	}
	f, err := os.Open(db.path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	obstacle := unix.Flock_t{Type: unix.F_WRLCK}
	if err := unix.FcntlFlock(f.Fd(), unix.F_OFD_GETLK, &obstacle); err != nil || obstacle.Type == unix.F_UNLCK {
		t.Errorf("the database is no longer locked (%v)", err)
	}
}
