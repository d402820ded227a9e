package agent

import "github.com/tailgate-dev/tailgate/internal/wire"

// Deaf is a Listener that ignores everything.
type Deaf struct{}

// Say implements Listener.
func (Deaf) Say([]Chunk) {}

// Tool implements Listener.
func (Deaf) Tool(wire.Tool) {}

// Ask implements Listener.
func (Deaf) Ask(wire.Ask, func(Answer)) bool { return false }

// Withdraw implements Listener.
func (Deaf) Withdraw(string) {}

// Describe implements Listener.
func (Deaf) Describe(Facts) {}
