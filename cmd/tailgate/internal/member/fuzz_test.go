package member

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzInvite checks that an invite survives being wrapped and talked about, and that a damaged one is never read as another.
func FuzzInvite(f *testing.F) {
	f.Add("s3cret", "https://gate.example", "tailgate join '", "' by tonight", uint(40), byte('x'))
	f.Add("", "<&>", "> ", "00000000", uint(3), byte('\n'))
	f.Add("s", "u", "Here is the tailgate1_ word:", "", uint(0), byte(0))
	f.Fuzz(func(t *testing.T, secret, url, before, after string, at uint, typo byte) {
		var want Invite
		want.Secret, want.URL = secret, url
		word, err := want.Encode()
		if _, stray := ParseInvite(before); err != nil || !utf8.ValidString(secret) || !utf8.ValidString(url) || stray == nil {
			return
		}
		cut := int(at % uint(len(word)))
		if got, err := ParseInvite(before + " " + word[:cut] + "\r\n> " + word[cut:] + after); err != nil || got != want {
			t.Errorf("pasted: got %+v, %v", got, err)
		}
		for _, damaged := range []string{word[:cut], word[:cut] + string(typo) + word[cut+1:]} {
			if got, err := ParseInvite(damaged); err == nil && got != want || err != nil && !strings.Contains(err.Error(), "tailgate invite") {
				t.Errorf("%q: got %+v, %v", damaged, got, err)
			}
		}
	})
}
