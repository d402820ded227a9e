package pairing

import (
	"cmp"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
	"github.com/tailgate-dev/tailgate/internal/text"
)

const (
	codeTTL  = 10 * time.Minute
	shortTTL = 10 * time.Minute // of the tokens that a secret buys

	maxName      = 80
	minRequestID = 16
	maxRequestID = 256
)

func (a *Authority) issueCode(issuer api.Caller, req api.CodeRequest) (api.PairingCode, error) {
	code := newCode(codeLength)
	c, err := a.issue(issuer, credential{Kind: kindCode, Person: api.Owner, Scopes: defaultScopes(), SecretHash: hashCode(code)}, codeTTL)
	if err != nil {
		return api.PairingCode{}, err
	}
	addresses := a.cfg.Addresses()
	if req.Local {
		addresses = api.Addresses{Local: addresses.Local}
	}
	address := addresses.Best()
	return api.PairingCode{ID: c.ID, URL: address.URL + "/#pair=" + code, Code: code, Reach: address.Reach, ExpiresAt: c.ExpiresAt}, nil
}

// pair trades a code for a device.
func (a *Authority) pair(caller api.Caller, req api.PairRequest) (api.DeviceSecret, error) {
	switch n := len(req.RequestID); {
	case req.Code == "":
		return api.DeviceSecret{}, api.InvalidRequest.Errorf(`Send the pairing code as "code". Run ` + "`tailgate pair`" + ` to get one.`)
	case n > 0 && (n < minRequestID || n > maxRequestID):
		return api.DeviceSecret{}, api.InvalidRequest.Errorf(`"request_id" must be %d to %d random characters.`, minRequestID, maxRequestID)
	}
	if err := a.failures.admitGuess(caller.From); err != nil {
		return api.DeviceSecret{}, err
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	code, device, err := a.redeemLocked(req, caller.From)
	if err != nil {
		return api.DeviceSecret{}, a.refuse(caller.From, err)
	}
	secret := newSecret()
	device.SecretHash = hash(secret)
	if err := a.saveLocked(code, device); err != nil {
		return api.DeviceSecret{}, err
	}
	a.cfg.Log.Info("paired a device", "id", device.ID, "name", device.Name)
	return api.DeviceSecret{DeviceID: device.ID, Secret: secret}, nil
}

// redeemLocked returns the code as used, and the device that it buys.
func (a *Authority) redeemLocked(req api.PairRequest, from api.Source) (code, device credential, err error) {
	now := sqlite.Now()
	e, ok := a.bySecret[hashCode(req.Code)]
	if !ok || e.Kind != kindCode {
		return code, device, api.CodeUnknown.Errorf("That is not a pairing code of this Tailgate. Check it for typing mistakes, or run `tailgate pair` for a new one.")
	}
	code = e.credential
	_, ended := code.endedAt(now)
	if code.RedeemedAs != "" {
		earlier, ok := a.byID[code.RedeemedAs]
		if ok && !ended && code.Attempt == hash(req.RequestID) && earlier.usableFrom(from, now) == nil {
			return code, earlier.credential, nil
		}
		return code, device, api.CodeUsed.Errorf("This pairing code has been used. Run `tailgate pair` for a new one.")
	}
	if ended {
		return code, device, api.CodeExpired.Errorf("This pairing code has expired. Run `tailgate pair` for a new one.")
	}
	device = credential{
		ID: newID(api.Device), Kind: api.Device, Name: cmp.Or(text.Line(req.Name, maxName), from.NodeName, "A device"),
		Person: code.Person, Scopes: code.Scopes, Issuer: code.Issuer, NodeID: from.NodeID, CreatedAt: now,
	}
	code.RedeemedAs = device.ID
	if req.RequestID != "" {
		code.Attempt = hash(req.RequestID)
	}
	return code, device, nil
}

// refresh trades a device's secret for a short token.
func (a *Authority) refresh(caller api.Caller, req api.DeviceSecret) (api.IssuedToken, error) {
	a.mu.RLock()
	defer a.mu.RUnlock()
	e, ok := a.bySecret[hash(req.Secret)]
	if !ok || e.Kind != api.Device || e.ID != req.DeviceID {
		return api.IssuedToken{}, a.refuse(caller.From, api.Unauthenticated.Errorf("This relay does not know that device and secret. Pair again with `tailgate pair`."))
	}
	now := sqlite.Now()
	if err := e.usableFrom(caller.From, now); err != nil {
		return api.IssuedToken{}, a.refuse(caller.From, err)
	}
	return a.signer.sign(e.ID, now.Add(shortTTL).Truncate(time.Second))
}
