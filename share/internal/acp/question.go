package acp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tailgate-dev/tailgate/internal/text"
	"github.com/tailgate-dev/tailgate/internal/wire"
	"github.com/tailgate-dev/tailgate/share/internal/agent"
)

const (
	// maxForm is the size of the largest form that is shown, as the agent sends it.
	maxForm = 64 << 10
	// customSuffix marks the text box that Claude puts beside each of its questions.
	customSuffix = "_custom"
)

// property is the schema of one field of a form.
type property struct {
	Type, Title, Description string
	Enum                     []string
	OneOf, AnyOf             []struct{ Const, Title, Description string }
	Items                    *property
}

// known reports whether ACP defines the type. Any other must not be shown as if it did.
func (p property) known() bool {
	if p.Type == "array" {
		return p.Items == nil || cmp.Or(p.Items.Type, "string") == "string"
	}
	return slices.Contains([]string{"", "string", "number", "integer", "boolean"}, p.Type)
}

func (p property) options() []wire.FieldOption {
	options := []wire.FieldOption{}
	if p.Type == "boolean" {
		return append(options, wire.FieldOption{Value: "true", Label: "Yes"}, wire.FieldOption{Value: "false", Label: "No"})
	}
	if p.Items != nil {
		p = *p.Items
	}
	for _, value := range p.Enum {
		options = append(options, wire.FieldOption{Value: value, Label: value})
	}
	for _, o := range slices.Concat(p.OneOf, p.AnyOf) {
		options = append(options, wire.FieldOption{Value: o.Const, Label: cmp.Or(o.Title, o.Const), Description: o.Description})
	}
	return options
}

// form is an elicitation, with its fields in the order that the agent wrote them.
type form struct {
	fields []wire.Field
	types  map[string]string
}

func (c *client) handleQuestion(m message) {
	var req struct {
		Mode, Message, ToolCallID string
		RequestedSchema           struct {
			Properties json.RawMessage
			Required   []string
		}
	}
	decodeLeniently(m.Params, &req)
	if cmp.Or(req.Mode, "form") != "form" { // the other mode sends the user to a URL of the agent's choosing
		c.reply(outgoing{ID: m.ID, Error: &rpcError{Code: codeInvalidParams, Message: "Only the mode form is supported"}})
		return
	}
	promptID, wanted := c.track(m.ID, map[string]string{"action": "cancel"})
	if !wanted || len(m.Params) > maxForm {
		c.decline(promptID)
		return
	}
	f, ok := readForm(req.RequestedSchema.Properties, req.RequestedSchema.Required)
	if !ok {
		c.decline(promptID)
		return
	}
	ask := wire.Ask{Kind: wire.KindQuestion, PromptID: promptID, ToolID: text.Line(req.ToolCallID, maxLabel), Question: req.Message, Fields: f.fields, Choices: []string{}}
	for _, option := range f.fields[0].Options {
		ask.Choices = append(ask.Choices, option.Label)
	}
	ask.MultiSelect = f.fields[0].Type == wire.FieldMulti
	if !c.listener.Ask(ask, func(answer agent.Answer) { c.settle(promptID, f.result(answer.Values)) }) {
		c.decline(promptID)
	}
}

// readForm leaves out the fields of unknown types, and reports whether the rest can answer the form.
func readForm(properties json.RawMessage, required []string) (form, bool) {
	var schemas map[string]property
	decodeLeniently(properties, &schemas)
	f := form{types: map[string]string{}}
	for _, id := range keysInOrder(properties) {
		p := schemas[id]
		if parent, ok := strings.CutSuffix(id, customSuffix); ok && len(schemas[parent].options()) > 0 || f.types[id] != "" {
			continue
		}
		if !p.known() {
			if slices.Contains(required, id) {
				return f, false
			}
			continue
		}
		field := wire.Field{ID: id, Title: p.Title, Description: p.Description, Type: wire.FieldText, Required: slices.Contains(required, id), Options: p.options()}
		_, field.FreeText = schemas[id+customSuffix]
		switch {
		case p.Type == "array":
			field.Type, field.FreeText = wire.FieldMulti, field.FreeText || len(field.Options) == 0
		case len(field.Options) > 0:
			field.Type = wire.FieldSingle
		case p.Type == "number" || p.Type == "integer":
			field.Type, field.FreeText = wire.FieldNumber, true
		default:
			field.FreeText = true
		}
		f.fields, f.types[id] = append(f.fields, field), cmp.Or(p.Type, "string")
	}
	if len(schemas) == 0 { // it wants only a yes or a no
		f.fields = []wire.Field{{ID: "accept", Type: wire.FieldSingle, Options: []wire.FieldOption{{Value: "yes", Label: "Yes"}}}}
	}
	return f, len(f.fields) > 0
}

func keysInOrder(object json.RawMessage) (keys []string) {
	dec := json.NewDecoder(strings.NewReader(string(object)))
	if open, _ := dec.Token(); open != json.Delim('{') {
		return nil
	}
	for dec.More() {
		key, _ := dec.Token()
		name, ok := key.(string)
		if !ok || dec.Decode(new(json.RawMessage)) != nil {
			break
		}
		keys = append(keys, name)
	}
	return keys
}

// result turns answers that the session has checked into what the schema asked for.
func (f form) result(answers map[string][]string) any {
	if len(answers) == 0 {
		return map[string]string{"action": "decline"}
	}
	content := map[string]any{}
	for _, field := range f.fields {
		var values, own []string
		for _, value := range answers[field.ID] {
			if len(field.Options) == 0 || field.Offers(value) {
				values = append(values, value)
			} else {
				own = append(own, value)
			}
		}
		if len(own) > 0 {
			content[field.ID+customSuffix] = strings.Join(own, ", ")
		}
		if len(values) == 0 {
			continue
		}
		switch f.types[field.ID] {
		case "": // not the agent's field
		case "array":
			content[field.ID] = values
		case "boolean":
			content[field.ID] = values[0] == "true"
		case "number", "integer":
			content[field.ID], _ = strconv.ParseFloat(values[0], 64)
		default:
			content[field.ID] = values[0]
		}
	}
	return map[string]any{"action": "accept", "content": content}
}
