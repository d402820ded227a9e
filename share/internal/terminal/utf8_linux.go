package terminal

import (
	"os"

	"golang.org/x/sys/unix"
)

// eraseWholeCharacters tells a terminal that its input is UTF-8. Otherwise Backspace leaves half of an é.
func eraseWholeCharacters(tty *os.File) {
	if modes, err := unix.IoctlGetTermios(int(tty.Fd()), unix.TCGETS); err == nil {
		modes.Iflag |= unix.IUTF8
		_ = unix.IoctlSetTermios(int(tty.Fd()), unix.TCSETS, modes) // it works without
	}
}
