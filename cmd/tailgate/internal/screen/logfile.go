package screen

import (
	"fmt"
	"io"
	"os"

	"github.com/tailgate-dev/tailgate/internal/home"
)

// maxLogFile is the size of a log file, and of the one older file beside it.
const maxLogFile = 8 << 20

// logFile is a log that keeps to a size. It is copied and emptied rather than
// renamed, since launchd has it open as standard error too. A slog.Handler
// writes to it one line at a time.
type logFile struct{ file *os.File }

func openLogFile(path string) (logFile, error) {
	path, err := home.Expand(path, ".")
	if err != nil {
		return logFile{}, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return logFile{}, fmt.Errorf("%w; give --log-file a file in a folder that exists", err)
	}
	l := logFile{file}
	l.makeRoom(0) // for a process that keeps failing before it logs
	return l, nil
}

func (l logFile) Write(line []byte) (int, error) {
	l.makeRoom(len(line))
	return l.file.Write(line)
}

// makeRoom empties the file even if the copy fails, as it does on a full disk.
func (l logFile) makeRoom(size int) {
	if info, err := l.file.Stat(); err != nil || info.Size()+int64(size) <= maxLogFile {
		return
	}
	if full, err := os.Open(l.file.Name()); err == nil {
		if older, err := os.OpenFile(l.file.Name()+".old", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err == nil {
			_, _ = io.Copy(older, full)
			_ = older.Close()
		}
		_ = full.Close()
	}
	_ = os.Truncate(l.file.Name(), 0)
}
