package text

import (
	"strings"
	"unicode"
)

// Safe replaces the characters that could steer a terminal, and drops carriage returns.
func Safe(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case r != '\n' && r != '\t' && unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}
