package home

import (
	"fmt"
	"os"
	"path/filepath"
)

// Within reports whether path is folder or lies in it. It does not look at the disk.
func Within(path, folder string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rel)
}

// Resolve follows the symbolic links in as much of path as exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}

// CommandFolder returns the folder of the command line's socket: the home, unless its path is too long.
func (d Dir) CommandFolder() string { return filepath.Dir(d.socketPath()) }

// SocketFolder makes an empty private folder, for sockets whose paths in it
// take up to room bytes. It is the home's entry of that name, or where that
// would be too long, a short folder that the entry links to.
func (d Dir) SocketFolder(name string, room int) (string, error) {
	d.RemoveSocketFolder(name)
	path := Resolve(d.Path(name))
	if len(path)+room <= maxSocketPath {
		return path, os.Mkdir(path, 0o700)
	}
	short, err := os.MkdirTemp(shortBase(), "tailgate-")
	if err != nil {
		return "", fmt.Errorf("making a folder for sockets: %w; set TAILGATE_HOME to a shorter path", err)
	}
	return Resolve(short), os.Symlink(short, path)
}

// RemoveSocketFolder undoes SocketFolder, as far as it can.
func (d Dir) RemoveSocketFolder(name string) {
	if short, err := os.Readlink(d.Path(name)); err == nil && isOurs(short) {
		if ours, _ := filepath.Match("tailgate-[0-9]*", filepath.Base(short)); ours {
			_ = os.RemoveAll(short)
		}
	}
	_ = os.RemoveAll(d.Path(name))
}
