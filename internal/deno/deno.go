// Package deno finds the Deno that runs the backends of mini-apps.
package deno

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/tailgate-dev/tailgate/internal/home"
)

const (
	// The oldest Deno that the permissions are tested with.
	oldestMajor, oldestMinor = 2, 8

	askTimeout = 15 * time.Second
)

// ErrMissing means that Deno is not installed.
var ErrMissing = errors.New("mini-apps need Deno, which is neither on PATH nor in ~/.deno/bin; " +
	"install it with `curl -fsSL https://deno.land/install.sh | sh` or `brew install deno`")

// Program is an installed Deno.
type Program struct {
	// Path is the executable itself, and not a version manager's shim, which
	// would not work in a backend's bare environment.
	Path string
	// SocketsAreNet is whether a Unix socket must be named in --allow-net. A Deno without that refuses such a name.
	SocketsAreNet bool
}

// Find looks on PATH, and then where Deno's installer puts it.
func Find(ctx context.Context) (Program, error) {
	path, err := exec.LookPath("deno")
	if err != nil {
		installed, _ := home.Expand("~/.deno/bin/deno", "") // without a home folder, it is not found
		if path, err = exec.LookPath(installed); err != nil {
			return Program{}, ErrMissing
		}
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	out, err := run(ctx, path, "eval", "--no-config", "console.log(Deno.version.deno, Deno.execPath())")
	version, executable, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	var major, minor int
	if err == nil {
		_, err = fmt.Sscanf(version, "%d.%d", &major, &minor)
	}
	if err != nil {
		return Program{}, fmt.Errorf("%s does not run as Deno should (%w); install Deno again", path, err)
	}
	if major < oldestMajor || major == oldestMajor && minor < oldestMinor {
		return Program{}, fmt.Errorf("mini-apps need Deno %d.%d or later, and %s is %s; run `deno upgrade`", oldestMajor, oldestMinor, path, version)
	}
	_, refusal := run(ctx, executable, "run", "--no-config", "--allow-net=unix:/socket", "-") // an empty program
	if ctx.Err() != nil {
		return Program{}, fmt.Errorf("asking %s what it can do: %w", path, ctx.Err())
	}
	return Program{Path: home.Resolve(executable), SocketsAreNet: refusal == nil}, nil
}

func run(ctx context.Context, path string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env, cmd.WaitDelay = append(os.Environ(), "DENO_NO_UPDATE_CHECK=1", "DENO_NO_PACKAGE_JSON=1", "NO_COLOR=1"), time.Second
	return cmd.Output()
}
