package acp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tailgate-dev/tailgate/internal/text"
	"github.com/tailgate-dev/tailgate/internal/wire"
	"github.com/tailgate-dev/tailgate/share/internal/agent"
)

const maxOffers = 500 // of each kind

// offered is a mode, a model, a command or a group of them. Each has its own name for its id.
type offered struct {
	ID, ModelID, Value, Name, Description string
	Options                               []offered
}

func offersOf(list []offered) []wire.Offer {
	offers := []wire.Offer{}
	for _, o := range list {
		if o.Options != nil {
			offers = append(offers, offersOf(o.Options)...)
		} else if id := cmp.Or(o.ID, o.ModelID, o.Value, o.Name); len(id) <= maxLabel {
			offers = append(offers, wire.Offer{ID: id, Name: text.Line(o.Name, maxLabel), Description: text.Line(o.Description, maxLabel)})
		}
	}
	return offers[:min(len(offers), maxOffers)]
}

// opened is the result of the methods that open a conversation.
type opened struct {
	SessionID string
	Modes     *struct {
		CurrentModeID  string
		AvailableModes []offered
	}
	Models *struct {
		CurrentModelID  string
		AvailableModels []offered
	}
	ConfigOptions configOptions
}

type configOption struct {
	ID, Category, CurrentValue string
	Options                    []offered
}

type configOptions []configOption

func (options configOptions) in(category string) (option configOption) {
	if i := slices.IndexFunc(options, func(o configOption) bool { return o.Category == category }); i >= 0 {
		option = options[i]
	}
	return option
}

// configure sets the mode and the model. An agent that refuses the mode is not
// used at all: it might act without asking.
func (c *client) configure(ctx context.Context, state opened, mode, model string) error {
	// Each comes as a field of its own, as a config option, or as both.
	modes, models := state.ConfigOptions.in(agent.Mode), state.ConfigOptions.in(agent.Model)
	if state.Modes != nil {
		modes = configOption{CurrentValue: state.Modes.CurrentModeID, Options: state.Modes.AvailableModes}
	}
	if state.Models != nil && models.ID == "" {
		models = configOption{CurrentValue: state.Models.CurrentModelID, Options: state.Models.AvailableModels}
	}
	c.optionIDs = map[string]string{agent.Mode: modes.ID, agent.Model: models.ID}
	// First, so that whoever asked for one that it refuses can choose another.
	c.offer(func(o *wire.Offers) { o.Modes, o.Models = offersOf(modes.Options), offersOf(models.Options) })
	for _, setting := range [][3]string{{agent.Mode, mode, modes.CurrentValue}, {agent.Model, model, models.CurrentValue}} {
		if name, want, have := setting[0], setting[1], setting[2]; want != "" && want != have {
			if err := c.Set(ctx, name, want); err != nil {
				return err
			}
		}
	}
	c.listener.Describe(agent.Facts{Mode: cmp.Or(mode, modes.CurrentValue), Model: cmp.Or(model, models.CurrentValue)})
	return nil
}

func (c *client) Set(ctx context.Context, setting, value string) error {
	method, params := "session/set_"+setting, map[string]string{"sessionId": c.conversation, setting + "Id": value}
	if id := c.optionIDs[setting]; id != "" {
		method, params = "session/set_config_option", map[string]string{"sessionId": c.conversation, "configId": id, "value": value}
	}
	if err := c.call(ctx, method, params, nil); err != nil {
		return agent.Failf("%s would not use the %s %q (%.200s). Choose one that it offers.", c.name, setting, value, strings.TrimSuffix(err.Error(), "."))
	}
	return nil
}

// offer changes what the agent offers, and tells the listener.
func (c *client) offer(change func(*wire.Offers)) {
	c.offering.Lock()
	defer c.offering.Unlock()
	change(&c.offers)
	c.listener.Describe(agent.Facts{Offers: new(c.offers)})
}
