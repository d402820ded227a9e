package load

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
	"github.com/tailgate-dev/tailgate/internal/wire"
)

// An audience is one way to watch, with the way for a desktop to be seen by it.
type audience struct {
	// open returns once the viewer has its snapshot. next waits for an event.
	open func(ctx context.Context, c rig.Client, d *standIn) (next func() (event, error), err error)
	emit func(d *standIn, seq int)
	// seesAll means that a viewer gets the events of every desktop, and not only of its own.
	seesAll bool
}

type event struct {
	session string
	seq     int
}

var (
	sessionWire = audience{open: openWire, emit: (*standIn).emit}
	directory   = audience{open: openDirectory, emit: (*standIn).retitle, seesAll: true}
)

func openWire(ctx context.Context, c rig.Client, d *standIn) (func() (event, error), error) {
	w, err := c.TryDial(d.HostID)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = w.Conn.CloseNow() })
	if err := wsjson.Write(ctx, w.Conn, rig.Params{"jsonrpc": "2.0", "id": 1, "method": "session.resume", "params": rig.Params{"session_id": d.session}}); err != nil {
		return nil, err
	}
	if kind, got, err := w.Conn.Read(ctx); kind != websocket.MessageText || !bytes.Equal(got, snapshot) {
		return nil, errors.Join(errors.New("the snapshot did not arrive whole"), err)
	}
	return func() (event, error) {
		var frame struct{ Params wire.Event }
		err := wsjson.Read(context.Background(), w.Conn, &frame)
		return event{frame.Params.SessionID, int(frame.Params.Seq)}, err
	}, nil
}

func openDirectory(ctx context.Context, c rig.Client, _ *standIn) (func() (event, error), error) {
	resp, err := c.Send(ctx, "GET /v1/events", nil) //nolint:bodyclose // The end of ctx does it.
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("/v1/events answered %s", resp.Status)
	}
	lines := bufio.NewReader(resp.Body)
	await := func(name string) (data []byte, err error) {
		for line := ""; line != "event: "+name+"\n"; {
			if line, err = lines.ReadString('\n'); err != nil {
				return nil, err
			}
		}
		data, err = lines.ReadBytes('\n')
		return bytes.TrimPrefix(data, []byte("data: ")), err
	}
	_, err = await("snapshot")
	return func() (event, error) {
		data, err := await("session")
		if err != nil {
			return event{}, err
		}
		var card struct{ ID, Title string }
		if err := json.Unmarshal(data, &card); err != nil {
			return event{}, err
		}
		seq, err := strconv.Atoi(card.Title)
		return event{card.ID, seq}, err
	}, err
}

// follow calls seen for each event that is the next of a session which the viewer watches, and returns at any other.
func follow(next func() (event, error), watched []*standIn, seen func()) error {
	last := make(map[string]int, len(watched))
	for _, d := range watched {
		last[d.session] = 0
	}
	for {
		e, err := next()
		if err != nil {
			return fmt.Errorf("a viewer's stream ended: %w", err)
		}
		if before, ok := last[e.session]; !ok || e.seq != before+1 {
			return fmt.Errorf("a viewer got event %d after event %d, of the session %q", e.seq, before, e.session)
		}
		last[e.session] = e.seq
		seen()
	}
}
