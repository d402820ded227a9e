// Package hush keeps a token out of all that an agent reports, so that one which
// prints its environment or quotes a failed request does not put it on record.
// It is for accidents: an agent can always encode what it holds.
package hush

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/tailgate-dev/tailgate/internal/wire"
	"github.com/tailgate-dev/tailgate/share/internal/agent"
)

// Launch starts an agent that holds token, which may be empty.
func Launch(token string, to agent.Listener, start func(agent.Listener) (agent.Agent, error)) (agent.Agent, error) {
	if token == "" {
		return start(to)
	}
	s := newSecret(token)
	a, err := start(&listener{Listener: to, secret: s, said: stream{secret: s}})
	if err != nil {
		return nil, s.hideError(err)
	}
	return hushed{a, s}, nil
}

// Result hides token, which may be empty, in what an agent has answered.
func Result[T any](token string, v T, err error) (T, error) {
	if token == "" {
		return v, err
	}
	s := newSecret(token)
	return hideIn(s, v), s.hideError(err)
}

type hushed struct {
	agent.Agent
	secret secret
}

func (h hushed) Prompt(ctx context.Context, prompt agent.Prompt) error {
	return h.secret.hideError(h.Agent.Prompt(ctx, prompt))
}

func (h hushed) Steer(ctx context.Context, text string) error {
	return h.secret.hideError(h.Agent.Steer(ctx, text))
}

func (h hushed) Set(ctx context.Context, setting, value string) error {
	return h.secret.hideError(h.Agent.Set(ctx, setting, value))
}

func (s secret) hideError(err error) error {
	if err == nil {
		return nil
	}
	message := s.hide(err.Error())
	if message == err.Error() {
		return err
	}
	if _, ok := errors.AsType[agent.SignedOut](err); ok {
		return agent.SignedOutf("%s", message)
	}
	return agent.Failure(message)
}

type listener struct {
	agent.Listener
	secret secret
	said   stream
}

func (l *listener) Say(chunks []agent.Chunk) {
	hidden := make([]agent.Chunk, len(chunks))
	for i, chunk := range chunks {
		chunk.Text = l.said.hide(chunk.Text)
		hidden[i] = chunk
	}
	l.Listener.Say(hidden)
}

func (l *listener) Tool(tool wire.Tool) { l.Listener.Tool(hideIn(l.secret, tool)) }

func (l *listener) Describe(facts agent.Facts) { l.Listener.Describe(hideIn(l.secret, facts)) }

func (l *listener) Ask(ask wire.Ask, answer func(agent.Answer)) bool {
	return l.Listener.Ask(hideIn(l.secret, ask), answer)
}

// hideIn goes through JSON, so that it misses no field, present or future.
func hideIn[T any](s secret, v T) T {
	encoded, err := wire.Marshal(v)
	hidden := s.hide(string(encoded))
	if err == nil && hidden == string(encoded) {
		return v
	}
	var clean T
	_ = json.Unmarshal([]byte(hidden), &clean) // what cannot be read back is better lost
	return clean
}
