// Package text cuts and cleans the text of users and agents.
package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Cut splits s after at most limit bytes, between two characters.
func Cut(s string, limit int) (head, rest string) {
	if len(s) <= limit {
		return s, ""
	}
	end := limit
	for end > limit-utf8.UTFMax && end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end], s[end:]
}

// Line makes s one line of about limit bytes at most, which is safe to print
// on a terminal: control and direction-changing characters become spaces, runs
// of space become one, and an ellipsis marks a cut.
func Line(s string, limit int) string {
	head, rest := Cut(strings.TrimSpace(s), limit)
	line := strings.Join(strings.FieldsFunc(strings.ToValidUTF8(head, "\uFFFD"), isBlank), " ")
	if rest != "" {
		return line + "…"
	}
	return strings.Clone(line) // so that a short line does not keep a long s in memory
}

func isBlank(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\uFEFF'
}
