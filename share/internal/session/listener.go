package session

import (
	"github.com/tailgate-dev/tailgate/internal/text"
	"github.com/tailgate-dev/tailgate/internal/wire"
	"github.com/tailgate-dev/tailgate/share/internal/agent"
)

const (
	// maxDelta is the most text in one event, and roughly in one commit.
	maxDelta = 64 << 10
	// deltaOverhead is about what an event adds to its text.
	deltaOverhead = 320
)

// listener records what a session's agent does. It implements agent.Listener.
type listener struct{ s *Session }

// Say commits at once whatever has arrived: a trickle is not delayed, and a
// flood costs few commits.
func (l listener) Say(chunks []agent.Chunk) {
	var batch []agent.Chunk
	size := 0
	commit := func() {
		l.s.insist(func(c *change) {
			c.events = make([]Event, 0, len(batch))
			c.encoded.Grow(size + len(batch)*deltaOverhead)
			for _, chunk := range batch {
				c.say(chunk)
			}
		})
		batch, size = batch[:0], 0
	}
	for _, chunk := range chunks {
		for rest := chunk.Text; rest != ""; chunk.Fresh = false {
			chunk.Text, rest = text.Cut(rest, maxDelta)
			if batch, size = append(batch, chunk), size+len(chunk.Text); size >= maxDelta {
				commit()
			}
		}
	}
	commit()
}

func (l listener) Tool(tool wire.Tool) {
	l.s.insist(func(c *change) { c.putTool(tool) })
}

func (l listener) Ask(ask wire.Ask, answer func(agent.Answer)) (asked bool) {
	return l.s.insist(func(c *change) { asked = c.ask(ask, answer) }) && asked
}

func (l listener) Withdraw(promptID string) {
	l.s.insist(func(c *change) { c.expireAsk(promptID) })
}
