package folder

import (
	"net/http"
	"path"
)

// ServeExact serves the file that a request names, or the index of the folder
// that it names. It guesses no other file, lists nothing, and leaves refusing to the caller.
func (s Server) ServeExact(w http.ResponseWriter, r *http.Request) (found bool) {
	tree, err := s.open()
	if err != nil {
		return false
	}
	defer tree.root.Close()
	name, ok := nameOf(r)
	return ok && (s.serveFile(w, r, tree, name) || s.serveFile(w, r, tree, path.Join(name, index)))
}
