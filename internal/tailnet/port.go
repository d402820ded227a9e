package tailnet

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

// steadyPort returns the UDP port that the node in dir asks for, the same in
// every run. Peers go on sending to its last address for over six seconds, so
// with a new port each restart would cut them off for that long. If the port
// is taken, Tailscale picks another.
func steadyPort(dir string) uint16 {
	path := filepath.Join(dir, "port")
	saved, _ := os.ReadFile(path)
	if port, err := strconv.ParseUint(string(saved), 10, 16); err == nil {
		return uint16(port)
	}
	port := 49152 + rand.N[uint16](16000)
	// If these fail, starting the node fails too and says why.
	_ = os.MkdirAll(dir, 0o700)
	_ = os.WriteFile(path, strconv.AppendUint(nil, uint64(port), 10), 0o600)
	return port
}
