package catalog

import (
	"context"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/share/internal/acp"
	"github.com/tailgate-dev/tailgate/share/internal/agent"
	"github.com/tailgate-dev/tailgate/share/internal/hush"
)

// Conversations returns those that spec's agent has on record in its project, newest first.
func (c *Catalog) Conversations(ctx context.Context, spec agent.Spec) ([]api.Conversation, error) {
	program, token, err := c.programOf(ctx, spec)
	if err != nil {
		return nil, err
	}
	list, err := acp.Conversations(ctx, program, spec)
	return hush.Result(token, list, err)
}

// Recall returns the last things said in spec's conversation.
func (c *Catalog) Recall(ctx context.Context, spec agent.Spec) ([]agent.Said, error) {
	program, token, err := c.programOf(ctx, spec)
	if err != nil {
		return nil, err
	}
	history, err := acp.Recall(ctx, program, spec)
	return hush.Result(token, history, err)
}
