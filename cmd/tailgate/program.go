package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/tailgate-dev/tailgate/internal/home"
)

// thisProgram returns the path to run this program by later. A package
// manager's link outlasts the version that it leads to, so a link is preferred.
func thisProgram() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("finding this program: %w", err)
	}
	for _, name := range []string{"tailgate", os.Args[0]} {
		if link, err := exec.LookPath(name); err == nil && filepath.IsAbs(link) && home.Resolve(link) == home.Resolve(program) {
			return link, nil
		}
	}
	return program, nil
}
