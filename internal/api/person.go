package api

import (
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

var personName = regexp.MustCompile(`^\p{Ll}[\p{Ll}\p{N}._-]{0,31}$|^\p{Lo}[\p{Lo}\p{M}]{0,31}$`)

// PersonName returns the name of a person, however it was typed.
func PersonName(typed string) (string, error) {
	name := norm.NFC.String(strings.ToLower(strings.TrimSpace(typed)))
	if !personName.MatchString(name) {
		return "", InvalidRequest.Errorf("%.80q cannot name a person. Use one word of up to 32 letters and digits.", typed)
	}
	return name, nil
}
