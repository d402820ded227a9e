package session

import (
	"context"
	"errors"

	"github.com/tailgate-dev/tailgate/internal/wire"
	"github.com/tailgate-dev/tailgate/share/internal/admission"
	"github.com/tailgate-dev/tailgate/share/internal/agent"
)

// turn is a prompt that is on disk as started, and so will never start again.
type turn struct {
	ctx    context.Context
	prompt string
}

// beginTurn starts the next prompt, if one is due. conversation is the agent's
// id for the one that it will go to, or empty if there is no agent.
func (s *Session) beginTurn(conversation string) (turn, bool) {
	for s.m.ctx.Err() == nil {
		t, err := s.tryBeginTurn(conversation)
		if err == nil {
			return t, t.ctx != nil
		}
		s.pause()
	}
	return turn{}, false
}

func (s *Session) tryBeginTurn(conversation string) (turn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.cancelRevokedLocked(); err != nil {
		return turn{}, err
	}
	next, due := s.state.queue.Head(wire.Queued)
	if !due {
		return turn{}, nil
	}
	prompt, err := s.promptText(next)
	if err != nil {
		return turn{}, err
	}
	err = s.commitLocked(func(c *change) error {
		c.tidyUp()
		c.join(conversation)
		row, _ := c.queue.Start(c.epoch)
		c.putAdmission(row)
		c.TurnSeq, c.Failed, c.reply = c.nextRow(), false, ""
		c.putMessage(wire.Message{RowID: c.TurnSeq, Role: "user", Text: prompt, SubmissionID: row.SubmissionID, Sender: row.Sender})
		c.setLastLine(prompt)
		c.emit(wire.MessageStart, wire.Start{Input: wire.Input{Text: prompt, SubmissionID: row.SubmissionID}, Sender: row.Sender})
		return nil
	})
	if err != nil {
		return turn{}, err
	}
	s.turn, s.stopTurn = context.WithCancel(s.m.ctx)
	return turn{s.turn, prompt}, nil
}

// join records the agent's conversation. That waits for a prompt, since
// agents cannot load a conversation in which nothing was said.
func (c *change) join(conversation string) {
	if conversation == "" || conversation == c.Conversation {
		return
	}
	if c.Conversation != "" {
		c.notice(c.Agent + " could not restore this conversation, so it does not remember what is above.")
	}
	c.Conversation = conversation
}

// endTurn settles the running turn. If that cannot be stored before the
// desktop stops, the next run finds the turn started and marks it unknown.
func (s *Session) endTurn(result error) {
	s.insist(func(c *change) {
		c.tidyUp()
		if result != nil && s.m.ctx.Err() != nil {
			c.lose()
		} else {
			c.settle(result)
		}
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopTurn()
}

// tidyUp closes whatever an agent left open.
func (c *change) tidyUp() {
	c.closeRow()
	for _, a := range c.approvals {
		c.expireApproval(a.PromptID)
	}
	for _, tool := range c.tools {
		c.abandonTool(tool)
	}
}

func (c *change) settle(result error) {
	outcome, complete := wire.Completed, wire.Complete{Outcome: wire.Completed, Status: "complete", Text: c.reply, Content: c.reply}
	var ending wire.Message
	if errors.Is(result, agent.ErrInterrupted) {
		outcome, complete.Outcome, complete.Status = wire.Interrupted, wire.Cancelled, "interrupted"
		ending = wire.Message{DisplayKind: "interrupted", Text: "Stopped"}
	} else if result != nil {
		outcome, complete.Outcome, complete.Status, complete.FailureReason = wire.Failed, wire.Failed, "error", result.Error()
		ending = wire.Message{DisplayKind: "failed", Text: result.Error()}
	}
	c.emit(wire.SessionInfo, c.info())
	row, _ := c.queue.Settle(outcome)
	if result != nil {
		ending.RowID, ending.Role = c.nextRow(), "system"
		c.putMessage(ending)
		c.setLastLine(ending.Text)
	}
	complete.AdmissionID = row.ID
	c.emitFor(row, wire.MessageComplete, complete)
	c.closeTurn(row)
}

func (c *change) lose() {
	if row, ok := c.queue.Lose(); ok {
		c.closeTurn(row)
	}
}

func (c *change) closeTurn(row admission.Row) {
	c.putAdmission(row)
	c.TurnSeq, c.Failed, c.reply = 0, row.Outcome == wire.Failed, ""
}
