package drivertest_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tailgate-dev/tailgate/share/driver"
	"github.com/tailgate-dev/tailgate/share/driver/drivertest"
)

// flawed keeps the contract, but for one flaw.
type flawed struct{ flaw string }

func (d flawed) failsAt(flaw string) error {
	if d.flaw == flaw {
		return errors.New(flaw)
	}
	return nil
}

func (flawed) Name() string                           { return "sample" }
func (flawed) OnExit(func())                          {}
func (d flawed) Stop(context.Context) error           { return d.failsAt("stop fails") }
func (d flawed) Revoke(context.Context, string) error { return d.failsAt("revoke fails") }

func (d flawed) Start(context.Context) error {
	if d.flaw == "starts" || d.flaw == "plain error" {
		return d.failsAt("plain error")
	}
	return driver.Unavailable("the tool is missing")
}

func (d flawed) Issue(context.Context, driver.App) error {
	if d.flaw == "issues" {
		return nil
	}
	return errors.New("not started")
}

func (d flawed) Forward(_ string, w http.ResponseWriter, r *http.Request) {
	switch d.flaw {
	case "forwards":
	case "forward panics":
		panic("boom")
	case "forward hangs":
		<-r.Context().Done()
		fallthrough
	default:
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func (d flawed) module() driver.Module {
	return driver.Module{
		APIVersion: driver.APIVersion, ID: "sample", New: func(driver.Input) (driver.Driver, error) { return d, nil },
		Client: func(grant driver.Grant, file string) (driver.Access, bool) {
			switch d.flaw {
			case "shows the token":
				file += grant.Token
			case "names no file":
				file = ""
			case "takes any grant":
				grant.Driver = "sample"
			}
			return driver.Bridge("sample")(grant, file)
		},
	}
}

func TestEachFlawIsCaught(t *testing.T) {
	drivertest.Run(t, drivertest.Options{ID: "sample", Module: flawed{}.module()})
	for flaw, check := range map[string]string{
		"stop fails": "stopping", "revoke fails": "revoking", "issues": "issuing", "starts": "starting", "plain error": "starting",
		"forwards": "forwarding", "forward panics": "forwarding", "forward hangs": "forwarding",
		"shows the token": "command", "names no file": "command", "takes any grant": "another driver",
	} {
		synctest.Test(t, func(t *testing.T) {
			caught := false
			for _, result := range drivertest.Check(t.Context(), t.TempDir(), drivertest.Options{ID: "sample", Module: flawed{flaw}.module()}) {
				caught = caught || result.Err != nil
				if result.Err != nil && !strings.Contains(result.Name, check) {
					t.Errorf("%q also failed %q: %v", flaw, result.Name, result.Err)
				}
			}
			if !caught {
				t.Errorf("%q passed", flaw)
			}
		})
	}
}

func TestBrokenModulesAreUnavailable(t *testing.T) {
	making := func(do func() error) func(*driver.Module) {
		return func(m *driver.Module) { m.New = func(driver.Input) (driver.Driver, error) { return nil, do() } }
	}
	synctest.Test(t, func(t *testing.T) {
		for want, spoil := range map[string]func(*driver.Module){
			"API version 2":  func(m *driver.Module) { m.APIVersion = 2 },
			`called "other"`: func(m *driver.Module) { m.ID = "other" },
			"has no New":     func(m *driver.Module) { m.New = nil },
			"no driver":      making(func() error { return nil }),
			"first line":     making(func() error { return errors.New("first line\nsecond line") }),
			"panicked: boom": making(func() error { panic("boom\ngoroutine 1") }),
			"more than 10s":  making(func() error { <-t.Context().Done(); return nil }),
		} {
			module := flawed{}.module()
			spoil(&module)
			results := drivertest.Check(t.Context(), t.TempDir(), drivertest.Options{ID: "sample", Module: module})
			unavailable, ok := errors.AsType[*driver.UnavailableError](results[0].Err)
			if len(results) != 1 || !ok || !strings.Contains(unavailable.Reason, want) || strings.Contains(unavailable.Reason, "\n") {
				t.Errorf("got %v, want one line with %q", results, want)
			}
		}
	})
}
