package pairing

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
)

const audience = "tailgate"

// signer makes and checks JWTs. One says only which credential it stands for:
// rights are looked up on each use, so that a change to them needs no new token.
type signer struct {
	private ed25519.PrivateKey
	public  ed25519.PublicKey
	issuer  string
}

func loadSigner(db *sqlite.DB) (signer, error) {
	seed, found, err := sqlite.One(db, sqlite.SQL(`SELECT seed FROM signing_key`), sqlite.Column[[]byte])
	if err == nil && !found {
		seed = make([]byte, ed25519.SeedSize)
		rand.Read(seed)
		// The Write of the first credential that needs the key carries it to the disk.
		err = db.Append(sqlite.SQL(`INSERT INTO signing_key VALUES (?)`, seed))
	}
	if err != nil {
		return signer{}, err
	}
	if len(seed) != ed25519.SeedSize {
		return signer{}, errors.New("it is damaged; restore the database from a backup")
	}
	private := ed25519.NewKeyFromSeed(seed)
	public := ed25519.PublicKey(private[ed25519.SeedSize:])
	return signer{private, public, "tailgate:" + hex.EncodeToString(public[:8])}, nil
}

type claims struct {
	jwt.RegisteredClaims
	// Name is what a guest calls themselves, since many may share one link.
	Name string `json:"name,omitempty"`
}

// sign returns a token for a credential. A JWT counts whole seconds, so its
// own expiry is rounded up.
func (s signer) sign(id, guestName string, expires time.Time) (api.IssuedToken, error) {
	token, err := jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims{Name: guestName, RegisteredClaims: jwt.RegisteredClaims{
		Issuer:    s.issuer,
		Audience:  jwt.ClaimStrings{audience},
		Subject:   id,
		IssuedAt:  jwt.NewNumericDate(time.Now()),
		ExpiresAt: jwt.NewNumericDate(expires.Add(time.Second - 1)),
	}}).SignedString(s.private)
	return api.IssuedToken{Token: token, ExpiresAt: expires}, err
}

// verify returns what token says, if it is genuine and in date.
func (s signer) verify(token string, from api.Source) (claims, error) {
	var said claims
	_, err := jwt.ParseWithClaims(token, &said, func(*jwt.Token) (any, error) { return s.public, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}),
		jwt.WithIssuer(s.issuer), jwt.WithAudience(audience), jwt.WithExpirationRequired(), jwt.WithStrictDecoding())
	switch {
	case errors.Is(err, jwt.ErrTokenExpired): // reported only once the signature has passed
		return claims{}, api.TokenExpired.Errorf("This token has expired. Get a new one.")
	case err != nil:
		return claims{}, errNotIssued(from)
	}
	return said, nil
}

func errNotIssued(from api.Source) error {
	if from.Door == api.DoorFunnel {
		return api.Unauthenticated.Errorf("From the internet, only a whole, public guest link opens anything here. Check the link, or connect to the tailnet.")
	}
	return api.Unauthenticated.Errorf("This relay did not issue that credential, or it was cut short. Check it, or get a new one.")
}
