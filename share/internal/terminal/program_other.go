//go:build !unix

package terminal

import (
	"context"
	"errors"
	"os"

	"github.com/tailgate-dev/tailgate/internal/api"
)

type program struct{ tty *os.File }

func startProgram(api.TerminalRequest, size) (*program, error) {
	return nil, errors.New("terminals need Linux or macOS; on Windows, run Tailgate in WSL")
}

func (*program) resize(size)              {}
func (*program) resume()                  {}
func (*program) wait(context.Context) int { return 0 }
func (*program) close()                   {}
