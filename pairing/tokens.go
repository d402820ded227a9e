package pairing

import (
	"cmp"
	"slices"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/text"
)

const (
	day             = 24 * time.Hour
	defaultTokenTTL = 30 * day
	maxTTL          = 3650 * day
)

// defaultScopes are those of the owner's devices, and of a token that names none.
func defaultScopes() []api.Scope {
	return []api.Scope{api.SessionsRead, api.SessionsDrive, api.SessionsApprove, api.Apps, api.Inbox}
}

func (a *Authority) issueToken(issuer api.Caller, req api.TokenRequest) (api.IssuedToken, error) {
	ttl, err := ttlOf(req.TTLSeconds, defaultTokenTTL)
	if err != nil {
		return api.IssuedToken{}, err
	}
	scopes := slices.Compact(slices.Sorted(slices.Values(req.Scopes)))
	for _, scope := range scopes {
		if !slices.Contains(api.AllScopes(), scope) {
			return api.IssuedToken{}, api.InvalidRequest.Errorf("%.80q is not a scope. Choose from %v.", scope, api.AllScopes())
		}
	}
	if req.Scopes == nil {
		scopes = defaultScopes()
	}
	if len(scopes) == 0 {
		return api.IssuedToken{}, api.InvalidRequest.Errorf("A token needs a scope. Choose from %v.", api.AllScopes())
	}
	name := cmp.Or(text.Line(req.Name, maxName), "API token")
	c, err := a.issue(issuer, credential{Kind: api.Token, Name: name, Person: api.Owner, Scopes: scopes}, ttl)
	if err != nil {
		return api.IssuedToken{}, err
	}
	token, err := a.signer.sign(c.ID, "", c.ExpiresAt)
	token.ID = c.ID
	return token, err
}

func ttlOf(seconds float64, fallback time.Duration) (time.Duration, error) {
	switch {
	case seconds == 0:
		return fallback, nil
	case seconds < 1 || seconds > maxTTL.Seconds():
		return 0, api.InvalidRequest.Errorf("The lifetime must be between 1 second and %d days.", maxTTL/day)
	}
	return time.Duration(seconds * float64(time.Second)), nil
}
