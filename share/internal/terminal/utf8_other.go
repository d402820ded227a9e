//go:build unix && !linux && !darwin

package terminal

import "os"

func eraseWholeCharacters(*os.File) {}
