// Package load puts many desktops and viewers on one real relay. Its tests are
// small unless they are given -full, as `make load` does. They need Linux.
package load
