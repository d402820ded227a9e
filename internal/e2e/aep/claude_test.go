package aep

import (
	"testing"

	"github.com/tailgate-dev/tailgate/internal/testkit/agents"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

func TestRealAgent(t *testing.T) {
	t.Parallel()
	claude := agents.Claude(t)
	m := rig.New(t, claude.Env...)
	m.Up()
	c := embed(m)
	agent := c.agent(params{"runner": params{"provider_id": claude.Name}})
	r := c.start(agent, `call: mcp__tailgate__memory_write {"key": "port", "value": "It is 443."}`)
	events := c.stream(r.events())
	holds(t, events.await("tool.called").Payload, `"key":"port"`)
	c.phone(r).Submit("write: note.txt")
	c.answer(r, "once")
	events.await("memory.written")
	events.await("cycle.ended") // before the next writes its file, or this one might collect it
	c.answer(r, "once")
	equal(t, "the events", typesOf(events.rest()), "cycle.started tool.called tool.returned artifact.created cycle.ended run.ended")
	holds(t, c.text("memory.search", params{"tree_root_id": agent, "query": "443"}), "It is 443.")
	holds(t, c.text("artifact.list", r.ref()), `"name":"note.txt"`)
}
