package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/tailgate-dev/tailgate/internal/text"
)

// LoadTimeout is how long a driver has to load.
const LoadTimeout = 10 * time.Second

const maxReason = 300

var validID = regexp.MustCompile(`^[a-z][a-z0-9-]{0,62}$`)

// Load checks a module, and makes its driver. If the module is not the one
// called id, is for another APIVersion, fails, panics or hangs, the error is
// an [*UnavailableError].
func Load(ctx context.Context, id string, m Module, in Input) (Driver, error) {
	type outcome struct {
		driver Driver
		err    error
	}
	loaded := make(chan outcome, 1)
	go func() { // one that hangs cannot be ended, only left behind
		o := outcome{err: errors.New("it never returned")}
		defer func() {
			if cause := recover(); cause != nil {
				o.err = fmt.Errorf("it panicked: %v", cause)
			}
			loaded <- o
		}()
		o.driver, o.err = m.load(id, in)
	}()

	var o outcome
	select {
	case o = <-loaded:
	case <-time.After(LoadTimeout):
		o.err = fmt.Errorf("it took more than %v", LoadTimeout)
	case <-ctx.Done():
		o.err = ctx.Err()
	}
	if o.err != nil {
		first, _, _ := strings.Cut(strings.TrimSpace(o.err.Error()), "\n")
		return nil, Unavailable("the driver %q did not load: %s", id, cmp.Or(text.Line(first, maxReason), "it gave no reason"))
	}
	return o.driver, nil
}

func (m Module) load(id string, in Input) (Driver, error) {
	switch {
	case m.APIVersion != APIVersion:
		return nil, fmt.Errorf("it is for API version %d, and this is %d", m.APIVersion, APIVersion)
	case m.ID != id:
		return nil, fmt.Errorf("its module is called %q", m.ID)
	case !validID.MatchString(id) || id == "none":
		return nil, errors.New("that cannot be a driver's id")
	case m.New == nil:
		return nil, errors.New("its module has no New")
	}
	if in.Record == nil {
		in.Record = func(Action) {}
	}
	switch d, err := m.New(in); {
	case err != nil:
		return nil, err
	case d == nil:
		return nil, errors.New("its New returned no driver")
	case d.Name() != id:
		return nil, fmt.Errorf("it calls itself %q", d.Name())
	default:
		return d, nil
	}
}
