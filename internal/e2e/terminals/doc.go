// Package terminals tests shared terminals with the built binary, at the desk under tmux and through a relay.
package terminals
