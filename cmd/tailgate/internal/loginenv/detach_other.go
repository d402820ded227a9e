//go:build !unix

package loginenv

import "os/exec"

func detach(*exec.Cmd) {}
