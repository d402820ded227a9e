package desk

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/tailgate-dev/tailgate/internal/wire"
)

// Refusal is a desktop's answer to a call that it did not carry out.
type Refusal struct{ wire.ErrorData }

func (r Refusal) Error() string {
	if r.Is(ErrOutdated) {
		return fmt.Sprintf("%v (%s)", ErrOutdated, strings.TrimSuffix(r.Detail, "."))
	}
	return r.Detail
}

// WirePath returns the route of a desktop's session wire.
func WirePath(hostID string) string { return "/v1/hosts/" + url.PathEscape(hostID) + "/rpc" }

// Request returns a request of the session wire.
func Request(method string, params any) any {
	return map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
}

// Wire makes one call of the session wire, to any desktop that this one may
// reach, and decodes its result unless that is nil.
func (c Client) Wire(ctx context.Context, hostID, method string, params, result any) error {
	response := wire.Response{Result: result}
	err := c.Call(ctx, http.MethodPost, WirePath(hostID), Request(method, params), &response)
	if err == nil && response.Error != nil {
		return Refusal{response.Error.Data}
	}
	return err
}
