package tunnel

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/tailgate-dev/tailgate/internal/httpx"
)

// A spliced stream begins as a request, and then carries the bytes of a
// connection that the desktop has made. Requests on it are parsed once, by the
// relay, and can reach nothing but what it was opened for.

const (
	spliceProtocol = "tailgate-splice"
	maxRefusal     = 16 << 10
	// spliceBuffer takes most requests and many answers whole.
	spliceBuffer = 4 << 10
)

// Connect sends a request that the desktop answers with Splice, and returns
// the connection. A refusal is returned as an *api.Problem.
func Connect(link Link, req *http.Request) (net.Conn, error) {
	conn, err := link.Open(req.Context())
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(req.Context(), func() { _ = conn.Close() })
	err = askSplice(conn, req)
	if !stop() {
		err = req.Context().Err()
	}
	if end, ok := conn.(*pipeEnd); ok && err == nil {
		select {
		case backend := <-end.handed:
			_ = conn.Close()
			return backend, nil
		case <-req.Context().Done():
			err = req.Context().Err()
		}
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	if s, ok := conn.(*stream); ok {
		return spliced{s}, nil
	}
	return conn, nil
}

// spliced tells the tunnel's end from the server's, which may be all that ends a body.
type spliced struct{ *stream }

func (s spliced) Read(p []byte) (int, error) {
	n, err := s.stream.Read(p)
	if errors.Is(err, io.EOF) && s.Session().IsClosed() {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func askSplice(conn net.Conn, req *http.Request) error {
	req.Header.Set("Connection", "Upgrade")
	req.Header.Set("Upgrade", spliceProtocol)
	if err := req.Write(conn); err != nil {
		return err
	}
	// The buffer swallows nothing: no server speaks before it is spoken to.
	resp, err := http.ReadResponse(bufio.NewReaderSize(io.LimitReader(conn, maxRefusal), 512), req) //nolint:bodyclose // Closing the stream does it.
	if err != nil || resp.StatusCode == http.StatusSwitchingProtocols {
		return err
	}
	if err := httpx.Decode(resp, nil); err != nil {
		return err
	}
	return fmt.Errorf("the desktop answered %d", resp.StatusCode)
}

// Splice answers a request from Connect with backend, which it then owns. It
// returns when either side ends. Within one process it hands backend over whole.
func Splice(w http.ResponseWriter, r *http.Request, backend net.Conn) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		_ = backend.Close()
		return
	}
	defer conn.Close()
	_, err = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: "+spliceProtocol+"\r\n\r\n")
	if end, ok := conn.(*pipeEnd); ok && err == nil && end.hand(backend) {
		return
	}
	Join(r.Context(), conn, backend, spliceBuffer)
}

// hand gives the other end a connection, unless that end hangs up first.
func (e *pipeEnd) hand(backend net.Conn) bool {
	select {
	case e.handed <- backend:
		return true
	case <-e.closed:
		return false
	}
}
