//go:build unix

package backup

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// FuzzUnpack checks that an archive writes only private files, in the home and within its room, and no link that leaves its folder.
// An entry is a line: its type, name, size and target.
func FuzzUnpack(f *testing.F) {
	const room, app = 100, "5 home/a/\n5 home/a/b/\n"
	for _, entries := range []string{
		"0 home/config.toml 100", "0 home/x 60\n0 home/y 60", "0 home/../x", "0 /x", "0 home//x", "0 home/TAILGATE.LOCK", "6 home/pipe",
		app + "0 home/a/b/c 1\n2 home/a/b/d 0 c\n1 home/a/b/e 0 home/a/b/c",
		app + "2 home/a/b/up 0 ..", app + "2 home/a/b/top 0 /", app + "2 home/a/b/here 0 .\n2 home/a/b/up 0 here/..",
		app + "5 home/a/b/c/\n2 home/a/b/c/up 0 ..\n2 home/a/b/c/up/out 0 ..",
		"5 home/a/ -100\n0 home/x 200",
	} {
		f.Add(entries)
	}
	f.Fuzz(func(t *testing.T, entries string) {
		top, err := filepath.EvalSymlinks(t.TempDir())
		dir := filepath.Join(top, "home")
		if err := errors.Join(err, os.Mkdir(dir, 0o700)); err != nil {
			t.Fatal(err)
		}
		root, err := os.OpenRoot(dir)
		if err != nil {
			t.Fatal(err)
		}
		defer root.Close()
		for archive, gate := archiveOf(top, entries), newGate(room); err == nil; {
			err = unpackOne(archive, gate, root)
		}
		var written int64
		err = filepath.Walk(top, func(file string, info fs.FileInfo, err error) error {
			if err != nil || file == top || file == dir {
				return err
			}
			switch name, inHome := strings.CutPrefix(file, dir+"/"); {
			case !inHome || isTransient(name):
				t.Errorf("wrote %q", file)
			case info.Mode()&fs.ModeSymlink != 0:
				parts := strings.Split(name, "/")
				if to, err := filepath.EvalSymlinks(file); len(parts) < 3 || err == nil && !strings.HasPrefix(to+"/", filepath.Join(dir, parts[0], parts[1])+"/") {
					t.Errorf("%q leads to %q", name, to)
				}
			case info.Mode()&^(fs.ModeDir|0o700) != 0:
				t.Errorf("%q has the mode %v", name, info.Mode())
			case !info.IsDir():
				written += info.Size()
			}
			return nil
		})
		if err != nil && len(entries) < 500 || written > room { // a longer path may be too long to walk
			t.Errorf("wrote %d bytes: %v", written, err)
		}
	})
}

// archiveOf puts absolute paths under top, where an escape does no harm and is seen.
func archiveOf(top, entries string) *tar.Reader {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for line := range strings.Lines(entries) {
		h := tar.Header{Mode: 0o7777, Format: tar.FormatGNU}
		h.Typeflag = line[0]
		_, _ = fmt.Sscan(line[1:], &h.Name, &h.Size, &h.Linkname) // the rest stay zero
		for _, name := range []*string{&h.Name, &h.Linkname} {
			if filepath.IsAbs(*name) {
				*name = filepath.Join(top, filepath.Clean(*name))
			}
		}
		if w.WriteHeader(&h) == nil {
			_, _ = w.Write(make([]byte, 1000)) // it takes as much as the entry holds
		}
	}
	return tar.NewReader(&packed)
}
