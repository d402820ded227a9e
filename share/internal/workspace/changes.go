package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/tailgate-dev/tailgate/internal/text"
	"github.com/tailgate-dev/tailgate/internal/wire"
)

// diff compares the work tree with the last commit. Looking into a submodule would read its config.
func (p *Project) diff(ctx context.Context, options []string, names ...string) ([]byte, error) {
	args := slices.Concat([]string{"diff", p.git.base, "--relative", "--find-renames", "--ignore-submodules=dirty"}, options, []string{"--"})
	for _, name := range names {
		args = append(args, ":(literal)"+name)
	}
	// withheld cannot place a file that has been deleted, or moved out.
	if home, inside := p.nameOf(p.home); inside {
		args = append(args, ":(literal,exclude)"+home)
	}
	return p.git.run(ctx, nil, args...)
}

// Changes returns the files that differ from the last commit, new ones included.
func (p *Project) Changes(ctx context.Context) (wire.Changes, error) {
	changes := wire.Changes{Repository: p.git.exists, Branch: p.git.branch, Files: []wire.ChangedFile{}}
	tracked, untracked, err := p.changed(ctx)
	if err != nil {
		return changes, err
	}
	changes.Files = append(changes.Files, tracked...)
	for _, name := range untracked {
		if len(changes.Files) > maxChanges {
			break
		}
		if content, ok := p.newContent(name); ok {
			added := wire.ChangedFile{Path: name, Status: wire.FileAdded, Binary: isBinary(content)}
			if !added.Binary {
				added.Added = countLines(string(content))
			}
			changes.Files = append(changes.Files, added)
		}
	}
	if changes.Truncated = len(changes.Files) > maxChanges; changes.Truncated {
		changes.Files = changes.Files[:maxChanges]
	}
	slices.SortFunc(changes.Files, func(a, b wire.ChangedFile) int { return cmp.Compare(a.Path, b.Path) })
	return changes, nil
}

func (p *Project) changed(ctx context.Context) (tracked []wire.ChangedFile, untracked []string, err error) {
	if !p.git.exists {
		return nil, nil, nil
	}
	out, err := p.diff(ctx, []string{"--raw", "--numstat", "-z"})
	if err != nil {
		return nil, nil, err
	}
	tracked = slices.DeleteFunc(parseChanges(fields(out)), func(f wire.ChangedFile) bool { return p.withheld(f.Path) })
	out, err = p.git.run(ctx, nil, "ls-files", "-z", "--others", "--exclude-standard")
	listed := map[string]bool{} // after `git rm --cached` a file is both deleted and untracked
	for _, f := range tracked {
		listed[f.Path] = true
	}
	return tracked, slices.DeleteFunc(fields(out), func(name string) bool { return listed[name] }), err
}

// parseChanges reads the records of --raw, and then those of --numstat, which come in the same order.
func parseChanges(records []string) (files []wire.ChangedFile) {
	next := func() (record string) {
		if len(records) > 0 {
			record, records = records[0], records[1:]
		}
		return record
	}
	at := map[string]int{}
	for len(records) > 0 && strings.HasPrefix(records[0], ":") {
		modes := next()
		f := wire.ChangedFile{Path: next(), Status: wire.FileModified}
		switch status := modes[strings.LastIndexByte(modes, ' ')+1:]; {
		case status == "A":
			f.Status = wire.FileAdded
		case status == "D":
			f.Status = wire.FileDeleted
		case strings.HasPrefix(status, "R"): // and how alike the two are
			f.Status, f.OldPath, f.Path = wire.FileRenamed, f.Path, next()
		}
		at[f.Path], files = len(files), append(files, f)
	}
	for len(records) > 0 {
		added, rest, _ := strings.Cut(next(), "\t")
		removed, name, _ := strings.Cut(rest, "\t")
		if name == "" { // a rename has both names to itself
			_, name = next(), next()
		}
		if i, ok := at[name]; ok {
			files[i].Binary = added == "-"
			files[i].Added, _ = strconv.Atoi(added)
			files[i].Removed, _ = strconv.Atoi(removed)
		}
	}
	return files
}

// newContent returns an untracked file as git would store it: of a symbolic link, only where it points.
func (p *Project) newContent(name string) (content []byte, ok bool) {
	info, err := p.root.Lstat(name)
	switch {
	case err != nil || p.withheld(name):
		return nil, false
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := p.root.Readlink(name)
		return []byte(target), err == nil
	case !info.Mode().IsRegular():
		return nil, false
	}
	content, err = p.head(name)
	return content, err == nil
}

func countLines(content string) (n int) {
	for range strings.Lines(content) {
		n++
	}
	return n
}

// Diff returns how one of the Changes differs.
func (p *Project) Diff(ctx context.Context, typed string) (wire.FileDiff, error) {
	name, err := clean(typed)
	if err != nil {
		return wire.FileDiff{}, err
	}
	tracked, untracked, err := p.changed(ctx)
	if err != nil {
		return wire.FileDiff{}, err
	}
	if i := slices.IndexFunc(tracked, func(f wire.ChangedFile) bool { return f.Path == name }); i >= 0 {
		f := tracked[i]
		// A name also matches all in a folder that has taken the file's place, or left it. Those have another status.
		filter := map[string]string{wire.FileAdded: "A", wire.FileDeleted: "D", wire.FileRenamed: "R"}[f.Status]
		out, err := p.diff(ctx, []string{"--diff-filter=" + cmp.Or(filter, "MTU")}, name, cmp.Or(f.OldPath, name))
		return cutDiff(hunksOf(string(out)), f.Binary), err
	}
	if slices.Contains(untracked, name) {
		if content, ok := p.newContent(name); ok {
			return cutDiff(allAdded(string(content)), isBinary(content)), nil
		}
	}
	return wire.FileDiff{}, wire.NotFound.Errorf("That file has no changes now.").In("path")
}

// hunksOf drops the headers of a patch. A file that has become a link has two.
func hunksOf(patch string) string {
	var hunks strings.Builder
	inHunk := false
	for line := range strings.Lines(patch) {
		if inHunk = strings.HasPrefix(line, "@@") || inHunk && !strings.HasPrefix(line, "diff "); inHunk {
			hunks.WriteString(line)
		}
	}
	return hunks.String()
}

func allAdded(content string) string {
	if content == "" {
		return ""
	}
	var hunk strings.Builder
	fmt.Fprintf(&hunk, "@@ -0,0 +1,%d @@\n", countLines(content))
	for line := range strings.Lines(content) {
		hunk.WriteString("+" + line)
	}
	return hunk.String()
}

func cutDiff(hunks string, binary bool) wire.FileDiff {
	if binary {
		return wire.FileDiff{Binary: true}
	}
	head, rest := text.Cut(hunks, maxText)
	return wire.FileDiff{Hunks: head, Truncated: rest != ""}
}
