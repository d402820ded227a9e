package pairing

import (
	"io/fs"
	"slices"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
	"github.com/tailgate-dev/tailgate/internal/text"
)

// unpinned is the node of a desktop that is yet to make its first call.
const unpinned = "*"

// Schema returns the migrations of the package's tables.
func Schema() fs.FS { return migrations }

// Rewind is for an Authority that was loaded from a backup. It ends the pairing
// codes and invites, which may have been used since, and returns all that still
// lets somebody in. Recovery codes stay: they may be the only way in.
func (a *Authority) Rewind() ([]api.Credential, error) {
	if err := a.expireVouchers(); err != nil {
		return nil, err
	}
	var live []api.Credential
	for _, kind := range []api.Kind{api.Device, kindCode, api.Desktop, api.Token, api.Guest, api.Grant} {
		live = slices.Concat(live, a.List(api.DeskCaller(), kind))
	}
	return live, nil
}

func (a *Authority) expireVouchers() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	var expired []credential
	now := sqlite.Now()
	for _, e := range a.byID {
		onPaper := e.Name == recoveryName && e.RedeemedAs == ""
		if c := e.credential; (c.Kind == kindCode || c.Kind == kindInvite) && c.live(now) && !onPaper {
			c.ExpiresAt = now
			expired = append(expired, c)
		}
	}
	return a.saveLocked(expired...)
}

// Adopt enrols, as an admin, the desktop that has shared a home with this relay
// and is about to part from it. Its node does not exist yet, so its first call pins it.
func (a *Authority) Adopt(hostID, name string) (api.Joined, error) {
	token := hostTokenPrefix + newSecret()
	host, err := a.issue(api.DeskCaller(), credential{
		Kind: api.Desktop, Name: text.Line(name, maxName), Person: api.Owner, Scopes: desktopScopes(),
		Subject: hostID, Admin: true, NodeID: unpinned, SecretHash: hash(token),
	}, 0)
	if err != nil {
		return api.Joined{}, err
	}
	a.revokeEarlierTokens(api.DeskCaller(), host) // of a move that was undone
	return api.Joined{HostID: hostID, Token: token, Admin: true}, nil
}

// pinAdopted ties an adopted desktop to the node that first shows its token.
func (a *Authority) pinAdopted(token string, from api.Source) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	e, ok := a.findLocked(api.Desktop, hash(token))
	if !ok || e.NodeID != unpinned || from.Door == api.DoorFunnel {
		return nil
	}
	c := e.credential
	c.NodeID, c.NodeName = from.NodeID, from.NodeName
	return a.saveLocked(c)
}
