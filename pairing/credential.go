package pairing

import (
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/hex"
	"strings"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
)

//go:embed migrations
var migrations embed.FS

// kindCode is a credential that never calls: it is traded for a device.
const kindCode api.Kind = "code"

// credential is a row of the credentials table, which describes the fields.
type credential struct {
	ID         string
	Kind       api.Kind
	Name       string
	Person     string
	Scopes     []api.Scope
	Issuer     string
	NodeID     string
	SecretHash string
	RedeemedAs string
	Attempt    string
	CreatedAt  time.Time
	ExpiresAt  time.Time
	RevokedAt  time.Time
}

func (c *credential) fields() []any {
	return []any{
		&c.ID, &c.Kind, &c.Name, &c.Person, sqlite.JSON(&c.Scopes), &c.Issuer, &c.NodeID, &c.SecretHash,
		&c.RedeemedAs, &c.Attempt, sqlite.Time(&c.CreatedAt), sqlite.Time(&c.ExpiresAt), sqlite.Time(&c.RevokedAt),
	}
}

const columns = `id, kind, name, person, scopes, issuer, node_id, secret_hash, redeemed_as, attempt, created_at, expires_at, revoked_at`

func loadCredentials(db *sqlite.DB) ([]credential, error) {
	return sqlite.All(db, sqlite.SQL(`SELECT `+columns+` FROM credentials`), (*credential).fields)
}

func (c *credential) upsert() sqlite.Statement {
	return sqlite.Upsert("credentials", columns, c.fields())
}

func (c *credential) deletion() sqlite.Statement {
	return sqlite.SQL(`DELETE FROM credentials WHERE id = ?`, c.ID)
}

// endedAt returns when c was revoked or expired, if it has been by now.
func (c *credential) endedAt(now time.Time) (when time.Time, ended bool) {
	if !c.RevokedAt.IsZero() {
		return c.RevokedAt, true
	}
	return c.ExpiresAt, !c.ExpiresAt.IsZero() && !now.Before(c.ExpiresAt)
}

// usableFrom says why someone who has proved that they hold c may not use it.
func (c *credential) usableFrom(from api.Source, now time.Time) error {
	if !c.RevokedAt.IsZero() {
		return api.Revoked.Errorf("This %s has been revoked. Ask the owner for new access.", c.Kind)
	}
	if _, ended := c.endedAt(now); ended {
		return api.TokenExpired.Errorf("This %s has expired. Ask the owner for a new one.", c.Kind)
	}
	if c.Kind == api.Device && c.NodeID != from.NodeID {
		return api.WrongNode.Errorf("This %s was paired from another place on the network. Pair it again from here.", c.Kind)
	}
	return nil
}

func (c *credential) caller(from api.Source) api.Caller {
	return api.Caller{Kind: c.Kind, ID: c.ID, Name: c.Name, Person: c.Person, Scopes: c.Scopes, From: from}
}

func newID(kind api.Kind) string {
	return string(kind[:1]) + "_" + strings.ToLower(rand.Text()[:12])
}

func newSecret() string {
	secret := make([]byte, 32)
	rand.Read(secret)
	return base64.RawURLEncoding.EncodeToString(secret)
}

// hash needs no salt or stretching: every secret that it is given is random.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
