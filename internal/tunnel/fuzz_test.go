package tunnel

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"testing"

	"golang.org/x/time/rate"
)

// FuzzPings checks that pings are counted wherever reads end, and that data is never taken for one.
func FuzzPings(f *testing.F) {
	ping := []byte{0, typePing, 0, 1, 0, 0, 0, 0, 0, 0, 0, 7}
	f.Add(bytes.Repeat(ping, 9), uint8(3), uint8(4))
	f.Add([]byte{}, uint8(4), uint8(255))
	f.Add([]byte{typePing}, uint8(4), uint8(0))
	f.Fuzz(func(t *testing.T, data []byte, pings, readSize uint8) {
		const allowed = 3
		var sent bytes.Buffer
		for range pings % 8 {
			sent.Write(binary.BigEndian.AppendUint32(make([]byte, lengthAt), uint32(len(data))))
			sent.Write(data)
			sent.Write(ping)
		}
		g := guardPings(struct {
			io.Reader
			io.WriteCloser
		}{Reader: &sent})
		g.pings = rate.NewLimiter(0, allowed)
		var err error
		for p := make([]byte, int(readSize)+1); err == nil; {
			_, err = g.Read(p)
		}
		if errors.Is(err, errPingFlood) != (pings%8 > allowed) {
			t.Errorf("%d pings gave %v", pings%8, err)
		}
	})
}
