package apps

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// FuzzUnpack checks that a UI leaves only plain files and folders, in its own folder, and takes no more room than it is charged.
// An entry is a line: its type, name and size.
func FuzzUnpack(f *testing.F) {
	const room = 5 * minFileBytes
	for _, entries := range []string{
		"0 index.html 10\n5 assets/\n0 assets/a.js 5000", "0 a 20480", "0 a 20481", "0 a\n0 a", "0 a\n0 a/b", "0 ../a", "0 a/../../b", "0 /a",
		"2 up\n0 up/a", "1 hard", "6 pipe", "5 a/ -99999\n0 b 30000",
		"0 a/b/c/d/e/f/g",
	} {
		f.Add(entries)
	}
	f.Fuzz(func(t *testing.T, entries string) {
		top := t.TempDir()
		dir := filepath.Join(top, "copy")
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		var packed bytes.Buffer
		w := tar.NewWriter(&packed)
		for line := range strings.Lines(entries) {
			h := tar.Header{Typeflag: line[0], Linkname: "..", Mode: 0o7777, Format: tar.FormatGNU}
			_, _ = fmt.Sscan(line[1:], &h.Name, &h.Size) // the rest stay zero
			if filepath.IsAbs(h.Name) {
				h.Name = filepath.Join(top, filepath.Clean(h.Name)) // where an escape does no harm and is seen
			}
			if w.WriteHeader(&h) == nil {
				_, _ = w.Write(make([]byte, 2*room)) // it takes as much as the entry holds
			}
		}
		charged, err := unpack(dir, tar.NewReader(&packed), room)
		if err != nil {
			charged = room
		}
		var taken int64
		err = filepath.Walk(top, func(file string, info fs.FileInfo, err error) error {
			switch {
			case err != nil || file == top || file == dir:
				return err
			case !strings.HasPrefix(file, dir+string(filepath.Separator)) || info.Mode()&^(fs.ModeDir|fs.ModePerm) != 0:
				t.Errorf("wrote %q, with the mode %v", file, info.Mode())
			case info.IsDir():
				taken += minFileBytes
			default:
				taken += max(info.Size(), minFileBytes)
			}
			return nil
		})
		if err != nil || taken > charged || charged > room {
			t.Errorf("took %d bytes, and was charged %d: %v", taken, charged, err)
		}
	})
}
