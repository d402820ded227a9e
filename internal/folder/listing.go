package folder

import (
	"errors"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

// maxListed is how many names of one folder are shown.
const maxListed = 2000

var listing = template.Must(template.New("").Parse(`<!doctype html>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{{.Title}}</title>
<style>
body { font: 17px/1.3 system-ui, sans-serif; max-width: 40rem; margin: 0 auto; padding: 16px; overflow-wrap: anywhere }
a { display: block; padding: 12px 0; color: inherit; text-decoration: none; border-top: 1px solid #8884 }
</style>
<h1>{{.Title}}</h1>
{{range .Entries}}<a href="{{.Href}}">{{.Name}}</a>
{{else}}<p>This folder is empty.</p>
{{end}}{{if .Cut}}<p>It has more, which are not shown.</p>{{end}}
`))

type entry struct{ Name, Href string }

// list shows a folder that has no index page.
func (t tree) list(w http.ResponseWriter, name, target string) (found bool) {
	dir, err := t.root.Open(target)
	if err != nil {
		return false
	}
	defer dir.Close()
	names, err := dir.Readdirnames(maxListed)
	if err != nil && !errors.Is(err, io.EOF) {
		return false
	}
	slices.Sort(names)
	var entries []entry
	for _, child := range names {
		_, info, ok := t.resolve(path.Join(name, child))
		if !ok || strings.HasPrefix(child, ".") {
			continue
		}
		slash := ""
		if info.IsDir() {
			slash = "/"
		}
		entries = append(entries, entry{child + slash, "./" + url.PathEscape(child) + slash})
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = listing.Execute(w, map[string]any{"Title": path.Join("/", name), "Entries": entries, "Cut": len(names) == maxListed}) // a client that left needs no answer
	return true
}
