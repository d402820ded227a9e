package sqlite

import (
	"errors"

	driver "modernc.org/sqlite"
	code "modernc.org/sqlite/lib"
)

// DiskFailed reports whether err is SQLite's for a file that it could not use,
// as on a full disk. That says nothing against what the file holds.
func DiskFailed(err error) bool {
	failure, ok := errors.AsType[*driver.Error](err)
	if !ok {
		return false
	}
	switch failure.Code() & 0xff { // without the extension
	case code.SQLITE_FULL, code.SQLITE_IOERR, code.SQLITE_CANTOPEN, code.SQLITE_READONLY:
		return true
	}
	return false
}

// DiskAdvice is the next step when [DiskFailed].
const DiskAdvice = "check that the disk has room, and that this user may write to Tailgate's home"
