package pairing

import (
	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
)

// redemption is an attempt to trade a code or an invite for a lasting credential.
type redemption struct {
	kind       api.Kind
	secretHash string
	// attempt is a secret of the sender's. If the answer is lost, whoever has
	// it may ask again, and gets the same credential with a new secret.
	attempt string
	from    api.Source
	// buys is the new credential, less the rights that the voucher gives it.
	buys credential
}

// redeem uses up a voucher, and returns what it bought.
func (a *Authority) redeem(r redemption) (credential, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	voucher, bought, err := a.redeemLocked(r)
	if err != nil {
		return bought, a.refuse(r.from, nil, err)
	}
	return bought, a.saveLocked(voucher, bought)
}

func (a *Authority) redeemLocked(r redemption) (voucher, bought credential, err error) {
	noun, remedy := "pairing code", "Run `tailgate pair` for a new one."
	if r.kind == kindInvite {
		noun, remedy = "invite", "Run `tailgate invite` on the relay for a new one."
	}
	e, ok := a.findLocked(r.kind, r.secretHash)
	if !ok {
		return voucher, bought, api.CodeUnknown.Errorf("This Tailgate has no such %s; it may be mistyped. %s", noun, remedy)
	}
	now := sqlite.Now()
	voucher, bought = e.credential, r.buys
	if voucher.RedeemedAs != "" {
		earlier, ok := a.byID[voucher.RedeemedAs]
		if !ok || !voucher.live(now) || voucher.Attempt != hash(r.attempt) || earlier.usableFrom(r.from, now) != nil || earlier.everUsed() {
			return voucher, bought, api.CodeUsed.Errorf("This %s has been used. %s", noun, remedy)
		}
		bought = earlier.credential
		bought.SecretHash = r.buys.SecretHash
		return voucher, bought, nil
	}
	if !voucher.live(now) {
		return voucher, bought, api.CodeExpired.Errorf("This %s has expired, or was revoked. %s", noun, remedy)
	}
	bought.ID, bought.CreatedAt, bought.NodeID, bought.NodeName = bought.newID(), now, r.from.NodeID, r.from.NodeName
	bought.Person, bought.Scopes, bought.Admin, bought.Issuer = voucher.Person, voucher.Scopes, voucher.Admin, voucher.Issuer
	voucher.RedeemedAs = bought.ID
	if r.attempt != "" {
		voucher.Attempt = hash(r.attempt)
	}
	if soon := now.Add(codeTTL); soon.Before(voucher.ExpiresAt) {
		voucher.ExpiresAt = soon // the time to ask again
	}
	return voucher, bought, nil
}

// everUsed reports whether the credential's secret is known to have arrived.
func (e *entry) everUsed() bool { return e.used.Load() || !e.LastUsedAt.IsZero() }
