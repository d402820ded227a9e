package service

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tailgate-dev/tailgate/internal/home"
)

type systemd struct{}

const unit = `# Written by "tailgate service install". Make changes with "systemctl --user edit %s".
[Unit]
Description=Tailgate
StartLimitIntervalSec=0

[Service]
ExecStart=%s
%sRestart=on-failure
RestartSec=5
# Tailgate ends its agents itself, and outlives one that runs out of memory.
KillMode=mixed
OOMPolicy=continue
TimeoutStopSec=%d

[Install]
WantedBy=default.target
`

func (systemd) file(name string) (string, error) {
	base, err := os.UserConfigDir()
	return filepath.Join(base, "systemd", "user", name+".service"), err
}

func (m systemd) define(name string, _ home.Dir, command []string, env []variable) string {
	// systemd takes these in an argument, but not in the path of the program.
	if strings.ContainsAny(command[0], `"'\$*?[`) || strings.ContainsFunc(command[0], unicode.IsControl) {
		command = slices.Concat([]string{"/bin/sh", "-c", `exec "$0" "$@"`}, command)
	}
	var words []string
	for _, word := range command {
		words = append(words, unitString(strings.ReplaceAll(word, "$", "$$")))
	}
	var settings strings.Builder
	for _, v := range env {
		settings.WriteString(m.setting(v))
	}
	return fmt.Sprintf(unit, name, strings.Join(words, " "), &settings, stopSeconds)
}

func (systemd) setting(v variable) string {
	return "Environment=" + unitString(v.name+"="+v.value) + "\n"
}

// unitString quotes a word for a unit file, whose escapes include all of Go's.
func unitString(word string) string { return strings.ReplaceAll(strconv.Quote(word), "%", "%%") }

func systemctl(ctx context.Context, args ...string) error {
	return run(ctx, "systemctl", append([]string{"--user"}, args...)...)
}

func (systemd) check(ctx context.Context) error {
	if err := systemctl(ctx, "show-environment"); err != nil {
		return fmt.Errorf("no systemd runs for this user (%w); if this computer has systemd, log in as this user and not through su or sudo; if not, %s", err, ownSupervisor)
	}
	return nil
}

func (systemd) enable(ctx context.Context, name string) error {
	return systemctl(ctx, "enable", name+".service")
}

func (systemd) start(ctx context.Context, s Service) error {
	if err := systemctl(ctx, "daemon-reload"); err != nil {
		return err
	}
	return systemctl(ctx, "restart", s.Name+".service")
}

func (systemd) disable(ctx context.Context, name string) error {
	return systemctl(ctx, "disable", "--now", name+".service")
}

func (systemd) outlastLogin(ctx context.Context) string {
	if err := run(ctx, "loginctl", "--no-ask-password", "enable-linger"); err != nil {
		return fmt.Sprintf("It will stop when you log out, since %v. To mend that, run `sudo loginctl enable-linger $USER`.", err)
	}
	return ""
}

func (systemd) logs(s Service) string { return "journalctl --user -u " + s.Name }
