// Package drivertest checks a driver against the contract of package driver.
// No check needs the driver's tool.
package drivertest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tailgate-dev/tailgate/share/driver"
)

const (
	checkTimeout   = 10 * time.Second
	unknownSession = "00000000-0000-4000-8000-000000000000"
	session        = "6f1c2a34-9b7e-4d05-8a13-52c0de9f7b61"
)

// Options describe the driver under test.
type Options struct {
	// ID is the one that Module must have.
	ID     string
	Module driver.Module
	// Env is the environment of a desktop on which the driver's tool is missing.
	// The zero value has no PATH.
	Env []string
	// Toolless says that the driver needs no program, so that Start must succeed anywhere.
	Toolless bool
}

// Result is the outcome of one check. Err is nil if it passed.
type Result struct {
	Name string
	Err  error
}

// Run runs each check of the contract, and reports it as a subtest.
func Run(t *testing.T, opts Options) {
	t.Helper()
	for _, result := range Check(t.Context(), t.TempDir(), opts) {
		t.Run(result.Name, func(t *testing.T) {
			if result.Err != nil {
				t.Error(result.Err)
			}
		})
	}
}

// Check is Run without a test. dir is an empty folder for the driver's state.
// A check that panics, or takes ten seconds, has failed. If the module does not
// load, that is the only result.
func Check(ctx context.Context, dir string, opts Options) []Result {
	in := driver.Input{Env: opts.Env, StateDir: dir, ClaimDir: dir}
	_, err := driver.Load(ctx, opts.ID, opts.Module, in)
	results := []Result{{"the module loads", err}}
	if err != nil {
		return results
	}
	for _, c := range opts.checks() {
		results = append(results, Result{c.name, bounded(ctx, func(ctx context.Context) error {
			d, err := driver.Load(ctx, opts.ID, opts.Module, in)
			if err != nil {
				return err
			}
			return c.run(ctx, d)
		})})
	}
	return results
}

type check struct {
	name string
	run  func(context.Context, driver.Driver) error // with a new driver
}

func (o Options) checks() []check {
	checks := []check{
		{"the driver has the module's id", o.named},
		{"stopping succeeds before a start", stopsTwice},
		{"revoking an unknown session succeeds", revokesTwice},
		{"issuing fails before a start", refusesToIssue},
		{"forwarding with no grant gets an error status", refusesToForward},
		{"starting without the tool is unavailable, and stopping then succeeds", o.startsWithoutTool},
	}
	if o.Module.Client != nil {
		checks = append(checks,
			check{"the client's command names the file and not the token", o.hidesToken},
			check{"the client refuses another driver's grant", o.refusesOthers})
	}
	return checks
}

func bounded(ctx context.Context, run func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("it panicked: %v", cause)
			}
		}()
		done <- run(ctx)
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
	}
	return fmt.Errorf("it did not finish: %w", ctx.Err())
}

func (o Options) named(_ context.Context, d driver.Driver) error {
	if d.Name() != o.ID {
		return fmt.Errorf("it calls itself %q", d.Name())
	}
	return nil
}

func stopsTwice(ctx context.Context, d driver.Driver) error {
	return errors.Join(d.Stop(ctx), d.Stop(ctx))
}

func revokesTwice(ctx context.Context, d driver.Driver) error {
	return errors.Join(d.Revoke(ctx, unknownSession), d.Revoke(ctx, unknownSession))
}

func refusesToIssue(ctx context.Context, d driver.Driver) error {
	if d.Issue(ctx, driver.App{Name: "shop", Session: session, Transport: noApp{}}) == nil {
		return errors.New("it issued a grant")
	}
	return nil
}

type noApp struct{}

func (noApp) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("the contract's checks have no app")
}

func refusesToForward(ctx context.Context, d driver.Driver) error {
	for _, path := range []string{"rpc", "mcp"} {
		w := httptest.NewRecorder()
		d.Forward(unknownSession, w, httptest.NewRequestWithContext(ctx, http.MethodPost, driver.Route(unknownSession)+path, strings.NewReader("{}")))
		if w.Code < http.StatusBadRequest {
			return fmt.Errorf("it answered %d", w.Code)
		}
	}
	return nil
}

func (o Options) startsWithoutTool(ctx context.Context, d driver.Driver) error {
	err := d.Start(ctx)
	switch _, unavailable := errors.AsType[*driver.UnavailableError](err); {
	case o.Toolless:
	case err == nil:
		err = errors.New("it started")
	case unavailable:
		err = nil
	default:
		err = fmt.Errorf("the error is no *driver.UnavailableError: %w", err)
	}
	return errors.Join(err, d.Stop(ctx))
}

const grantFile = "/home/agent/grant.json"

func grantFor(id string) driver.Grant {
	path := driver.Route(session)
	return driver.Grant{Driver: id, Path: path, Token: strings.Repeat("t0K-", 10) + "en_", Scope: "app:shop", BaseURL: "https://relay.example" + path}
}

func (o Options) hidesToken(context.Context, driver.Driver) error {
	grant := grantFor(o.ID)
	switch access, ok := o.Module.Client(grant, grantFile); {
	case !ok:
		return errors.New("it refused its own grant")
	case !strings.Contains(access.Command, grantFile):
		return errors.New("the command does not name the file")
	case strings.Contains(access.Command, grant.Token):
		return errors.New("the command holds the token")
	}
	return nil
}

func (o Options) refusesOthers(context.Context, driver.Driver) error {
	if _, ok := o.Module.Client(grantFor(o.ID+"-other"), grantFile); ok {
		return errors.New("it took the grant")
	}
	return nil
}
