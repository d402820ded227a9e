package tunnel

import (
	"encoding/binary"
	"errors"
	"io"

	"golang.org/x/time/rate"
)

// Of a frame's header, as yamux's specification has it.
const (
	headerSize         = 12
	typeAt, lengthAt   = 1, 8
	typeData, typePing = 0, 2
)

var errPingFlood = errors.New("the desktop sent too many pings")

// pingGuard ends a tunnel whose desktop floods it with pings. yamux answers
// each on a goroutine of its own, so a few megabytes would fill a relay's memory.
type pingGuard struct {
	io.ReadWriteCloser
	pings *rate.Limiter

	header [headerSize]byte
	filled int    // bytes of header
	body   uint32 // bytes still to come before the next header
}

func guardPings(conn io.ReadWriteCloser) *pingGuard {
	return &pingGuard{ReadWriteCloser: conn, pings: rate.NewLimiter(2, 64)}
}

func (g *pingGuard) Read(p []byte) (int, error) {
	n, err := g.ReadWriteCloser.Read(p)
	for rest := p[:n]; len(rest) > 0; {
		skipped := min(g.body, uint32(len(rest))) //nolint:gosec // It is at most a batch.
		copied := copy(g.header[g.filled:], rest[skipped:])
		g.body, g.filled, rest = g.body-skipped, (g.filled+copied)%headerSize, rest[int(skipped)+copied:]
		switch whole := copied > 0 && g.filled == 0; {
		case whole && g.header[typeAt] == typeData:
			g.body = binary.BigEndian.Uint32(g.header[lengthAt:])
		case whole && g.header[typeAt] == typePing && !g.pings.Allow():
			return 0, errPingFlood
		}
	}
	return n, err
}
