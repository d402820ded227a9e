package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxPasted = 64 << 10

// readSecret takes a secret from standard input, since arguments can be seen by other users.
func readSecret(cmd *cobra.Command, what string) (string, error) {
	var typed []byte
	var err error
	if fd := int(os.Stdin.Fd()); term.IsTerminal(fd) {
		cmd.PrintErrf("%s: ", what)
		typed, err = term.ReadPassword(fd)
		cmd.PrintErrln()
	} else {
		lines := pastedLines()
		lines.Scan()
		typed, err = lines.Bytes(), lines.Err()
	}
	if secret := tidySecret(typed); secret != "" || err != nil {
		return secret, err
	}
	return "", fmt.Errorf("no %s was given; type it, or pipe it to standard input", strings.ToLower(what))
}

// pastedLines reads standard input, whichever byte order mark a shell gave it.
func pastedLines() *bufio.Scanner {
	return bufio.NewScanner(transform.NewReader(io.LimitReader(os.Stdin, maxPasted), unicode.BOMOverride(transform.Nop)))
}

func tidySecret(saved []byte) string {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), saved) // what cannot be decoded is a wrong secret
	return strings.TrimSpace(string(decoded))
}
