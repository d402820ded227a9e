package httpx

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/tailgate-dev/tailgate/internal/api"
)

// maxAnswer bounds what a client reads: a full directory, with room to spare.
const maxAnswer = 256 << 20

// Call sends in as JSON, unless that is nil, and decodes the answer. It follows
// no redirect, since the request may hold a secret.
func Call(ctx context.Context, transport http.RoundTripper, method, url string, in, out any) error {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, url, &body)
	if err != nil {
		return err
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return Decode(resp, out)
}

// ForeignAnswer is the status of a refusal that is not one of Tailgate's problems.
type ForeignAnswer int

func (status ForeignAnswer) Error() string {
	return fmt.Sprintf("the answer was HTTP %d, and not from Tailgate; check the address and any proxy in between", int(status))
}

// Decode reads an answer of the HTTP API into out, unless that is nil. A
// refusal is returned as an *api.Problem.
func Decode(resp *http.Response, out any) error {
	answer := json.NewDecoder(io.LimitReader(resp.Body, maxAnswer))
	if resp.StatusCode >= http.StatusMultipleChoices {
		var problem api.Problem
		if answer.Decode(&problem) != nil || problem.Detail == "" {
			return ForeignAnswer(resp.StatusCode)
		}
		return &problem
	}
	if out == nil {
		return nil
	}
	return answer.Decode(out)
}
