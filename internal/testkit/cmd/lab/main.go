// Lab starts an offline tailnet with a stand-in for a phone, for trying the
// real tailgate binary by hand. It runs until interrupted.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"text/template"

	"github.com/tailgate-dev/tailgate/internal/testkit/lab"
)

var instructions = template.Must(template.New("").Funcs(template.FuncMap{"join": strings.Join}).Parse(
	`An offline tailnet is up. Nothing in it leaves this computer.

  Control URL      {{.Lab.ControlURL}}
  Certificate      {{.Lab.CertFile}}  (for *.{{.Domain}})
  Its key          {{.Lab.KeyFile}}
  Its authority    {{.Lab.CAFile}}
  Phone (SOCKS5)   {{.Phone.SOCKS5}}

In another terminal, put Tailgate on it:

  env TAILGATE_HOME={{.Dir}}/home \
    {{join .Env " \\\n    "}} \
    go run ./cmd/tailgate up . --hostname tailgate {{join .Lab.Flags " "}}

Then be the phone:

  curl --proxy socks5h://{{.Phone.SOCKS5}} --cacert {{.Lab.CAFile}} https://tailgate.{{.Domain}}/v1/health

  chromium --user-data-dir={{.Dir}}/chromium --window-size=412,915 --proxy-server=socks5://{{.Phone.SOCKS5}} \
    --ignore-certificate-errors-spki-list={{.Lab.SPKI}} https://tailgate.{{.Domain}}

Ctrl-C stops the tailnet and removes these files.
`))

func main() {
	var opts lab.Options
	flag.BoolVar(&opts.SignIn, "sign-in", false, "give each new node a login URL to visit")
	flag.StringVar(&opts.AuthKey, "auth-key", "", "let in only nodes that bring this `key`")
	flag.Parse()
	if err := run(opts); err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func run(opts lab.Options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l, err := lab.Start(opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	phone, err := l.AddPhone(ctx, "phone")
	if err != nil {
		return err
	}

	env := l.Env()
	if opts.AuthKey != "" {
		env = append(env, "TS_AUTHKEY="+opts.AuthKey)
	}
	err = instructions.Execute(os.Stdout, map[string]any{
		"Lab": l, "Phone": phone, "Env": env, "Domain": lab.Domain, "Dir": filepath.Dir(l.CAFile),
	})
	if err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}
