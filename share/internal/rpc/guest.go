package rpc

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/tailgate-dev/tailgate/internal/wire"
)

// A guest sees a session's conversation, and neither its approvals nor its
// settings. All that goes to a guest passes through this file, which lets
// through only what it knows: a new kind of result or event is withheld until
// someone has decided about it here.

func resultForGuest(result any) (_ any, err error) {
	switch r := result.(type) {
	case wire.Snapshot:
		r.Prompts, r.Info = []wire.Ask{}, infoForGuest(r.Info)
		r.Offers, r.Usage = nil, nil
		if r.Messages, err = each(r.Messages, messageForGuest); r.DisplayMessages != nil {
			r.DisplayMessages = r.Messages
		}
		return r, err
	case wire.Receipt:
		if r.Usage = (wire.Usage{}); r.Result != nil {
			endForGuest(r.Result)
		}
		return r, nil
	case wire.Page:
		r.Messages, err = each(r.Messages, messageForGuest)
		return r, err
	case wire.Replay:
		r.Events, err = each(r.Events, eventForGuest)
		return r, err
	case wire.Info:
		return infoForGuest(r), nil
	case wire.List:
		for i := range r.Sessions {
			r.Sessions[i].Model = ""
		}
		return r, nil
	case wire.Admission, wire.Attachment, wire.SteerResult, wire.Handle, wire.Detached, wire.Output, wire.Runtime, map[string]bool, struct{}:
		return r, nil
	}
	return nil, fmt.Errorf("nobody has decided whether a guest may see a %v", reflect.TypeOf(result))
}

func each(items []json.RawMessage, filter func([]byte) ([]byte, error)) (_ []json.RawMessage, err error) {
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = filter(items[i])
	}
	return items, err
}

func infoForGuest(info wire.Info) wire.Info {
	return wire.Info{
		DesktopProtocol: info.DesktopProtocol, Kind: info.Kind, Agent: info.Agent, Project: info.Project, Title: info.Title,
		Source: info.Source, Lazy: info.Lazy, Exited: info.Exited, StartedAt: info.StartedAt, LastActiveAt: info.LastActiveAt,
	}
}

func messageForGuest(encoded []byte) ([]byte, error) {
	var m wire.Message
	if err := json.Unmarshal(encoded, &m); err != nil {
		return nil, err
	}
	if m.Tool != nil {
		m.Tool.Approval = nil
	}
	if m.DisplayKind == "failed" {
		m.Text, m.Content = failureForGuest, failureForGuest
	}
	return wire.Marshal(m)
}

// failureForGuest stands in for a reason, which may quote an agent's paths, settings and keys.
const failureForGuest = "The turn failed. The owner can see why."

func endForGuest(end *wire.Complete) {
	if end.Usage = (wire.Usage{}); end.FailureReason != "" {
		end.FailureReason = failureForGuest
	}
}

// eventForGuest keeps the event's seq whatever it does, so that a guest sees no gap.
func eventForGuest(encoded []byte) ([]byte, error) {
	var payload json.RawMessage
	event := wire.Event{Payload: &payload}
	err := json.Unmarshal(encoded, &event)
	if err != nil {
		return nil, err
	}
	switch event.Type {
	case wire.MessageStart, wire.MessageDelta, wire.ReasoningDelta, wire.MessageInterim, wire.SessionTitle, wire.Notice, wire.ReplayGap,
		wire.MessageSteer, wire.TodoUpdated, wire.SessionUpdated:
		return encoded, nil
	case wire.ToolStart, wire.ToolUpdate, wire.ToolComplete:
		event.Payload, err = edited(payload, func(tool *wire.Tool) { tool.Approval = nil })
	case wire.MessageComplete:
		event.Payload, err = edited(payload, endForGuest)
	case wire.SessionInfo:
		var queue wire.QueueState
		if err = json.Unmarshal(payload, &queue); queue.StoredSessionID == "" {
			event.Payload, err = edited(payload, func(info *wire.Info) { *info = infoForGuest(*info) })
		}
	case wire.ApprovalRequest, wire.ClarifyRequest:
		event.Type, event.Payload = wire.StatusUpdate, map[string]string{"kind": "waiting", "text": "Waiting for the owner"}
	case wire.ApprovalSettled, wire.ClarifySettled:
		event.Type, event.Payload = wire.StatusUpdate, map[string]string{"kind": "working", "text": ""}
	default:
		event.Type, event.Payload = wire.StatusUpdate, map[string]string{"kind": "withheld", "text": ""}
	}
	if err != nil {
		return nil, err
	}
	return wire.Marshal(event)
}

func edited[T any](encoded []byte, edit func(*T)) (v T, err error) {
	err = json.Unmarshal(encoded, &v)
	edit(&v)
	return v, err
}
