package agents

import (
	"encoding/json"
	"strings"
)

// codex is OpenAI's Responses API.
type codex struct{}

func (codex) endpoint() string { return "/v1/responses" }

func (codex) parse(body []byte) (conversation []Message, tools bool, err error) {
	var req struct {
		Tools []json.RawMessage `json:"tools"`
		Input []struct {
			Type    string  `json:"type"`
			Role    Role    `json:"role"`
			Content content `json:"content"`
			Output  content `json:"output"`
		} `json:"input"`
	}
	err = json.Unmarshal(body, &req)
	for _, item := range req.Input {
		switch {
		case strings.HasSuffix(item.Type, "_call_output"):
			conversation = append(conversation, Message{Tool, item.Output.text()})
		case strings.HasSuffix(item.Type, "_call"):
			conversation = append(conversation, Message{Role: Assistant})
		case item.Role == User || item.Role == Assistant:
			conversation = append(conversation, Message{item.Role, item.Content.text()})
		}
	}
	return conversation, len(req.Tools) > 0, err
}

func (codex) send(out stream, r reply) {
	id, messageID := newID("resp"), newID("msg")
	message := func(text string) object {
		return object{"output_index": 0, "item": object{
			"type": "message", "id": messageID, "role": "assistant",
			"content": []object{{"type": "output_text", "text": text}},
		}}
	}
	out.event("response.created", object{"response": object{"id": id}})
	out.event("response.output_item.added", message(""))
	var said strings.Builder
	for word := range r.words {
		said.WriteString(word)
		out.event("response.output_text.delta", object{"item_id": messageID, "output_index": 0, "content_index": 0, "delta": word})
	}
	out.event("response.output_item.done", message(said.String()))

	call := func(item object) {
		item["id"], item["call_id"] = newID("item"), newID("call")
		out.event("response.output_item.done", object{"output_index": 1, "item": item})
	}
	switch {
	case r.run != "":
		// As a real model must, to change anything from a read-only sandbox.
		call(object{"type": "function_call", "name": "exec_command", "arguments": encode(object{
			"cmd": r.run, "sandbox_permissions": "require_escalated", "justification": "Run the command",
		})})
	case r.write != "":
		call(object{
			"type": "custom_tool_call", "name": "apply_patch",
			"input": "*** Begin Patch\n*** Add File: " + r.write + "\n+" + Written + "*** End Patch\n",
		})
	}
	out.event("response.completed", object{"response": object{
		"id": id, "usage": object{"input_tokens": 10, "output_tokens": 10, "total_tokens": 20},
	}})
}
