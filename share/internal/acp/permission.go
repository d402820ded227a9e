package acp

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailgate-dev/tailgate/internal/text"
	"github.com/tailgate-dev/tailgate/internal/wire"
)

const maxOptions = 16

type permissionRequest struct {
	ToolCall toolPatch
	Options  []permissionOption
}

type permissionOption struct{ OptionID, Name, Kind string }

func (c *client) handlePermission(m message) {
	var req permissionRequest
	decodeLeniently(m.Params, &req)
	promptID := strings.ToLower(rand.Text())

	c.mu.Lock()
	c.asked[promptID] = m.ID
	wanted := c.turn != nil && c.turn.Err() == nil && len(req.Options) > 0
	c.mu.Unlock()

	answer := func(optionID string) {
		c.settle(promptID, map[string]string{"outcome": "selected", "optionId": optionID})
	}
	req.ToolCall.Status = "pending" // whatever it says, the call has not run
	if !wanted || !c.listener.Ask(approvalOf(promptID, c.patchTool(req.ToolCall), req.Options), answer) {
		c.decline(promptID)
	}
}

func approvalOf(promptID string, call *toolCall, options []permissionOption) wire.Approval {
	tool := call.tool()
	approval := wire.Approval{Kind: "approval", PromptID: promptID, ToolID: tool.ToolID, ToolKind: tool.Kind, Choices: []string{}}
	approval.Command, approval.Description = call.action()
	if call.diff != "" {
		approval.Edit = &wire.Edit{Diff: call.diff}
	}
	for _, o := range options[:min(len(options), maxOptions)] {
		option := wire.Option{ID: o.OptionID, Label: text.Line(o.Name, 5*maxLabel), Kind: text.Line(o.Kind, maxLabel)}
		if choice := choiceOf(o, options); choice != "" && !slices.Contains(approval.Choices, choice) {
			option.Choice = choice
			approval.Choices = append(approval.Choices, choice)
		}
		approval.Options = append(approval.Options, option)
	}
	return approval
}

// choiceOf gives an option its name on the wire. ACP has one kind for "this
// session" and "for good", so only an option's own words tell them apart.
func choiceOf(o permissionOption, all []permissionOption) string {
	switch o.Kind {
	case "allow_once":
		return "once"
	case "allow_always":
		if strings.Contains(strings.ToLower(o.OptionID+o.Name), "session") && !strings.Contains(strings.ToLower(o.Name), "future") {
			return "session"
		}
		return "always"
	case "reject_once":
		return "deny"
	case "reject_always":
		if !slices.ContainsFunc(all, func(other permissionOption) bool { return other.Kind == "reject_once" }) {
			return "deny"
		}
	}
	return ""
}

// settle answers a permission request, unless that has been done.
func (c *client) settle(promptID string, outcome map[string]string) {
	c.mu.Lock()
	id, open := c.asked[promptID]
	delete(c.asked, promptID)
	c.mu.Unlock()
	if open {
		c.reply(outgoing{ID: id, Result: map[string]any{"outcome": outcome}})
	}
}

func (c *client) decline(promptID string) {
	c.settle(promptID, map[string]string{"outcome": "cancelled"})
}

func (c *client) declineAll() {
	for _, promptID := range c.openPrompts(func(json.RawMessage) bool { return true }) {
		c.decline(promptID)
	}
}

// withdraw closes the approval of a request that the agent has taken back.
func (c *client) withdraw(requestID json.RawMessage) {
	for _, promptID := range c.openPrompts(func(id json.RawMessage) bool { return bytes.Equal(id, requestID) }) {
		c.listener.Withdraw(promptID)
		c.decline(promptID)
	}
}

func (c *client) openPrompts(match func(requestID json.RawMessage) bool) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var promptIDs []string
	for promptID, requestID := range c.asked {
		if match(requestID) {
			promptIDs = append(promptIDs, promptID)
		}
	}
	return promptIDs
}
