package session

import (
	"slices"
	"strings"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/text"
	"github.com/tailgate-dev/tailgate/internal/wire"
)

const (
	maxApprovals = 16
	// maxApprovalPart is how much of a command or diff an approval shows.
	maxApprovalPart = 64 << 10
)

type openApproval struct {
	wire.Approval
	answer func(optionID string)
}

// ask opens an approval in the running turn, and reports whether it could.
func (c *change) ask(approval wire.Approval, answer func(string)) bool {
	turn, running := c.queue.Head(wire.Started)
	if !running || len(c.approvals) >= maxApprovals {
		return false
	}
	cut := func(whole string) string {
		head, rest := text.Cut(whole, maxApprovalPart)
		approval.Truncated = approval.Truncated || rest != ""
		return strings.Clone(head)
	}
	approval.Generation, approval.Command, approval.Description = turn.Generation, cut(approval.Command), cut(approval.Description)
	if approval.Edit != nil {
		approval.Edit = &wire.Edit{Diff: cut(approval.Edit.Diff)}
	}
	c.approvals = append(slices.Clip(c.approvals), openApproval{approval, answer})
	c.setLastLine(approval.Command)
	c.LastActiveAt = c.now
	c.emit(wire.ApprovalRequest, approval)
	return true
}

func (st *state) approval(promptID string) (openApproval, bool) {
	i := slices.IndexFunc(st.approvals, func(a openApproval) bool { return a.PromptID == promptID })
	if i < 0 {
		return openApproval{}, false
	}
	return st.approvals[i], true
}

func (st *state) dropApproval(promptID string) {
	st.approvals = slices.DeleteFunc(slices.Clone(st.approvals), func(a openApproval) bool { return a.PromptID == promptID })
}

func (c *change) settleApproval(settled wire.Settled) {
	c.dropApproval(settled.PromptID)
	c.emit(wire.ApprovalSettled, settled)
}

func (c *change) expireApproval(promptID string) {
	if a, open := c.approval(promptID); open {
		c.settleApproval(wire.Settled{PromptID: promptID, Generation: a.Generation, Outcome: "expired"})
	}
}

// Respond answers an approval. The first answer wins, and is on record before
// the agent hears it.
func (s *Session) Respond(caller api.Caller, p wire.RespondParams) (wire.Answered, error) {
	tell, err := s.recordAnswer(caller, p)
	if err != nil || tell == nil {
		return wire.Answered{Status: "already_resolved", PromptID: p.PromptID}, err
	}
	tell()
	return wire.Answered{Status: "resolved", PromptID: p.PromptID}, nil
}

// recordAnswer returns the function that tells the agent, or nil if the answer came too late.
func (s *Session) recordAnswer(caller api.Caller, p wire.RespondParams) (tell func(), err error) {
	if (p.Choice == "") == (p.OptionID == "") {
		return nil, wire.InvalidParams.Errorf("Send either choice or option_id.").In("choice")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if turn, running := s.state.queue.Head(wire.Started); !running || turn.Generation != p.Generation {
		return nil, wire.StaleGeneration.Errorf("That turn is over, so the answer was not used.").In("execution_generation")
	}
	a, open := s.state.approval(p.PromptID)
	if !open || s.turn.Err() != nil {
		return tell, nil
	}
	i := slices.IndexFunc(a.Options, func(o wire.Option) bool {
		return p.Choice != "" && o.Choice == p.Choice || p.OptionID != "" && o.ID == p.OptionID
	})
	if i < 0 {
		return nil, wire.InvalidParams.Errorf("The agent did not offer that. Its choices are: %s.", strings.Join(a.Choices, ", ")).In("choice")
	}
	option := a.Options[i]
	return func() { a.answer(option.ID) }, s.commitLocked(func(c *change) error {
		allowed, action := strings.HasPrefix(option.Kind, "allow"), api.ActionDenied
		if allowed {
			action = api.ActionApproved
		}
		c.audit(caller.Did(action, s.id, a.ToolKind+", "+option.Kind))
		c.settleApproval(wire.Settled{
			PromptID: a.PromptID, Generation: a.Generation, Outcome: "answered", Choice: option.Choice, OptionID: option.ID, By: caller.Name,
		})
		if tool, ok := c.openTool(a.ToolID); ok {
			tool.Approval = &wire.Verdict{Allowed: allowed, By: caller.Name}
			c.storeTool(tool, true)
		}
		return nil
	})
}
