package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tailgate-dev/tailgate/internal/folder"
	"github.com/tailgate-dev/tailgate/internal/text"
	"github.com/tailgate-dev/tailgate/internal/wire"
)

// A repository's config can name programs under many keys (filters, diff
// drivers, a file monitor, hooks, the transport of a partial clone), and git
// gains more. So git is given a folder of ours in place of .git, which borrows
// the repository's objects and index and has only these of its settings.
var borrowedSettings = []string{
	"core.autocrlf", "core.eol", "core.excludesfile", "core.filemode", "core.ignorecase",
	"core.precomposeunicode", "core.symlinks", "extensions.objectformat",
}

var noWorkTree = regexp.MustCompile(`fatal: (not a git repository|this operation must be run in a work tree)`)

// repository is how git sees a project, for the length of one call.
type repository struct {
	dir     string // the project
	scratch string // in place of .git
	env     []string

	exists bool
	branch string
	base   string // the commit that changes are against, or the empty tree
}

func openRepository(ctx context.Context, dir string) (_ *repository, err error) {
	if _, err := exec.LookPath("git"); err != nil {
		return nil, wire.NotFound.Errorf("The desktop has no git, which says what a project ignores. Install it there.")
	}
	r := &repository{dir: dir, env: slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })}
	r.env = append(r.env, "LC_ALL=C") // locate reads git's complaints
	if r.scratch, err = os.MkdirTemp("", "tailgate-git-*"); err != nil {
		return nil, err
	}
	if err := r.borrow(ctx); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *repository) close() { _ = os.RemoveAll(r.scratch) }

// borrow asks the real repository only what git answers without running anything.
func (r *repository) borrow(ctx context.Context) error {
	top, objects, head := r.dir, filepath.Join(r.scratch, "objects"), ""
	errs := []error{os.Mkdir(objects, 0o700), os.Mkdir(r.own("refs"), 0o700), os.Mkdir(r.own("info"), 0o700)}
	lines, err := r.locate(ctx)
	if err != nil {
		return err
	}
	if lines != nil && folder.Within(r.dir, lines[0]) {
		gitDir, common := lines[1], lines[2]
		r.exists, top, objects, head = true, lines[0], filepath.Join(common, "objects"), lines[3]
		shared, _ := fs.Glob(os.DirFS(gitDir), "sharedindex.*")
		for _, name := range append(shared, "index") {
			errs = append(errs, copyFile(filepath.Join(gitDir, name), r.own(name)))
		}
		errs = append(errs, copyFile(filepath.Join(common, "info", "exclude"), r.own("info/exclude")))
		branch, _ := r.run(ctx, nil, "symbolic-ref", "--short", "--quiet", "HEAD")
		r.branch = text.Line(string(branch), maxBranch)
	}
	errs = append(errs, os.WriteFile(r.own("HEAD"), []byte("ref: refs/heads/none\n"), 0o600), os.WriteFile(r.own("config"), r.settings(ctx), 0o600))

	r.env = append(r.env, "GIT_DIR="+r.scratch, "GIT_WORK_TREE="+top, "GIT_OBJECT_DIRECTORY="+objects, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull)
	// A folder that a repository above it ignores, as one of dotfiles may, is not part of that.
	// It goes by its name, since "." would also match the rules for what is in it.
	if ignored, _ := r.run(ctx, nil, "check-ignore", "--no-index", r.dir); len(ignored) > 0 && !folder.Within(top, r.dir) {
		r.exists, r.branch, r.env = false, "", append(r.env, "GIT_WORK_TREE="+r.dir)
		errs = append(errs, os.RemoveAll(r.own("index")), os.RemoveAll(r.own("info")))
	}
	if r.base = head; head == "" && r.exists {
		empty, err := r.run(ctx, nil, "hash-object", "-t", "tree", "--stdin")
		r.base, errs = strings.TrimSpace(string(empty)), append(errs, err)
	}
	return errors.Join(errs...)
}

// locate returns the top of the work tree, its two git folders and its last commit, which may be
// empty. Outside a work tree it returns nil. Any doubt is an error: the ignore rules would be missed.
func (r *repository) locate(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, nil, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir", "--verify", "--quiet", "HEAD")
	switch lines := strings.Split(string(out), "\n"); {
	case err != nil && noWorkTree.MatchString(err.Error()):
		return nil, nil
	case err != nil:
		return nil, err
	case len(lines) < 4 || len(lines) > 5 || !filepath.IsAbs(lines[0]):
		return nil, wire.InternalError.Errorf("git did not say where the repository is. The desktop needs git 2.32 or later, and a path with no line break.")
	default:
		return lines, nil
	}
}

// ignored returns those of names, which lead down from r.dir, that the ignore rules match.
func (r *repository) ignored(ctx context.Context, names []string) ([]string, error) {
	var asked []byte
	for _, name := range names {
		asked = append(asked, "./"+name+"\x00"...) // the dot keeps git from reading a leading colon as its own
	}
	out, err := r.run(ctx, asked, "check-ignore", "--no-index", "--stdin", "-z")
	return fields(out), err
}

func (r *repository) own(name string) string { return filepath.Join(r.scratch, name) }

// settings returns a config file with the borrowedSettings.
func (r *repository) settings(ctx context.Context) []byte {
	config := []byte("[core]\nrepositoryformatversion = 1\n")
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	out, _ := r.run(ctx, nil, "config", "--list", "--null")
	for _, entry := range fields(out) {
		if key, value, ok := strings.Cut(entry, "\n"); ok && slices.Contains(borrowedSettings, key) {
			section, name, _ := strings.Cut(key, ".")
			config = fmt.Appendf(config, "[%s]\n%s = \"%s\"\n", section, name, quoted.Replace(value))
		}
	}
	return config
}

// copyFile keeps the time, by which git tells which entries of an index to distrust.
func copyFile(from, to string) error {
	info, err := os.Stat(from)
	if err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // A repository need not have it.
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, content, 0o600), os.Chtimes(to, time.Time{}, info.ModTime()))
}

// run returns what git prints, cut at maxOutput.
func (r *repository) run(ctx context.Context, input []byte, args ...string) (out []byte, err error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(running, "git", args...)
	var complaint bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = r.dir, r.env, bytes.NewReader(input), &complaint, time.Second
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	out, _ = io.ReadAll(io.LimitReader(stdout, maxOutput)) // Wait reports why it ended
	cut := len(out) == maxOutput
	if cut {
		stop()
	}
	switch err = cmd.Wait(); {
	case ctx.Err() != nil:
		return nil, wire.LimitReached.Errorf("git took over %v on this project. Try again, or have it ignore its large folders.", callTimeout)
	case err == nil || cut || cmd.ProcessState.ExitCode() == 1: // which is "no", and no failure
		return out, nil
	}
	return nil, wire.InternalError.Errorf("git failed on the desktop: %s", text.Line(complaint.String(), 300))
}

// fields splits what git prints under -z, less any last part that was cut.
func fields(out []byte) []string {
	all := strings.Split(string(out), "\x00")
	return all[:len(all)-1]
}
