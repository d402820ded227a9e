package pairing

import (
	"crypto/rand"
	"strings"
	"unicode"
)

const (
	// codeAlphabet is Crockford's base 32, which leaves out the letters that look like digits.
	codeAlphabet   = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	codeLength     = 12 // 60 bits
	recoveryLength = 28 // 140 bits, since it lasts for years
	codeGroup      = 4
)

// newCode returns a random code, grouped for reading aloud.
func newCode(length int) string {
	random := make([]byte, length)
	rand.Read(random)
	var code strings.Builder
	for i, b := range random {
		if i > 0 && i%codeGroup == 0 {
			code.WriteByte('-')
		}
		code.WriteByte(codeAlphabet[int(b)%len(codeAlphabet)])
	}
	return code.String()
}

// hashCode gives the same hash for every way that a person might type a code.
func hashCode(typed string) string {
	return hash("code:" + strings.Map(func(r rune) rune {
		switch r = unicode.ToUpper(r); {
		case unicode.In(r, unicode.White_Space, unicode.Dash, unicode.Cf):
			return -1
		case r == 'O':
			return '0'
		case r == 'I' || r == 'L':
			return '1'
		}
		return r
	}, typed))
}
