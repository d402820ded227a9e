// Package desk is the command line's side of a running Tailgate. It knows only
// the socket and the HTTP API.
package desk

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/home"
)

const callTimeout = 40 * time.Second

// ErrNotRunning means that no process serves the home's socket.
var ErrNotRunning = errors.New("not running")

// Client calls the process that runs from a home.
type Client struct {
	Home home.Dir
}

// Call sends in, unless that is nil, and decodes the answer into out, unless
// that is nil. A refusal is returned as a *api.Problem.
func (c Client) Call(ctx context.Context, method, path string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, "http://tailgate"+path, &body)
	if err != nil {
		return err
	}
	transport := http.Transport{DisableKeepAlives: true, DialContext: c.dial}
	resp, err := transport.RoundTrip(req)
	if errors.Is(err, ErrNotRunning) {
		return err
	}
	if err != nil {
		return fmt.Errorf("tailgate did not answer on its socket: %w; if that lasts, restart it", err)
	}
	defer resp.Body.Close()
	return Decode(resp, out)
}

func (c Client) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	conn, err := c.Home.Dial(ctx)
	if err != nil {
		return nil, fmt.Errorf("tailgate is %w from %s; start it with `tailgate up`", ErrNotRunning, c.Home)
	}
	return conn, nil
}

// Decode reads an answer of the HTTP API into out, unless that is nil.
func Decode(resp *http.Response, out any) error {
	if resp.StatusCode >= http.StatusMultipleChoices {
		var problem api.Problem
		if json.NewDecoder(resp.Body).Decode(&problem) != nil || problem.Detail == "" {
			return fmt.Errorf("the answer was HTTP %d, and not from Tailgate; check the address and any proxy in between", resp.StatusCode)
		}
		return &problem
	}
	if out == nil {
		return nil
	}
	return json.NewDecoder(resp.Body).Decode(out)
}
