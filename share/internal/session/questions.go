package session

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/wire"
	"github.com/tailgate-dev/tailgate/share/internal/agent"
)

// Clarify answers a question. As for an approval, the first answer wins.
func (s *Session) Clarify(caller api.Caller, p wire.ClarifyParams) (wire.Answered, error) {
	if (p.Answer == nil) == (p.Answers == nil) {
		return wire.Answered{}, wire.InvalidParams.Errorf("Send either answer or answers.").In("answer")
	}
	return s.answer(p.TurnParams, p.PromptID, wire.KindQuestion, func(c *change, ask wire.Ask) (agent.Answer, error) {
		given := p.Answers
		if p.Answer != nil {
			given = shortAnswer(ask.Fields[0], *p.Answer)
		}
		values, err := checkAnswers(ask.Fields, given)
		c.settleAsk(ask, wire.Settled{Outcome: "answered", By: caller.Name})
		c.audit(caller.Did(api.ActionAnswered, s.id, ""))
		return agent.Answer{Values: values}, err
	})
}

// shortAnswer reads Hermes's form of an answer, which names options by their labels.
func shortAnswer(field wire.Field, answer string) map[string][]string {
	var labels []string
	if field.Type != wire.FieldMulti || json.Unmarshal([]byte(answer), &labels) != nil {
		labels = []string{answer}
	}
	for i, label := range labels {
		if j := slices.IndexFunc(field.Options, func(o wire.FieldOption) bool { return strings.EqualFold(o.Label, strings.TrimSpace(label)) }); j >= 0 {
			labels[i] = field.Options[j].Value
		}
	}
	return map[string][]string{field.ID: labels}
}

// checkAnswers returns the answers that are not blank, if they fit the form.
func checkAnswers(fields []wire.Field, given map[string][]string) (map[string][]string, error) {
	answers := map[string][]string{}
	for id, values := range given {
		i := slices.IndexFunc(fields, func(f wire.Field) bool { return f.ID == id })
		if i < 0 {
			return nil, wire.InvalidParams.Errorf("The question has no field %.80q.", id).In("answers")
		}
		for _, value := range values {
			if !fields[i].Offers(value) {
				value = strings.TrimSpace(value)
			}
			if value != "" {
				answers[id] = append(answers[id], value)
			}
		}
		if err := checkField(fields[i], answers[id]); err != nil {
			return nil, err
		}
	}
	for _, field := range fields {
		if field.Required && len(answers) > 0 && len(answers[field.ID]) == 0 {
			return nil, wire.InvalidParams.Errorf("%.80q needs an answer.", field.Label()).In("answers")
		}
	}
	return answers, nil
}

func checkField(field wire.Field, values []string) error {
	picked, own := 0, 0
	for _, value := range values {
		if field.Offers(value) {
			picked++
			continue
		}
		own++
		if n, err := strconv.ParseFloat(value, 64); field.Type == wire.FieldNumber && (err != nil || math.IsNaN(n) || math.IsInf(n, 0)) {
			return wire.InvalidParams.Errorf("%.80q takes a number, such as 3 or 2.5.", field.Label()).In("answers")
		}
	}
	switch {
	case own > 0 && !field.FreeText:
		return wire.InvalidParams.Errorf("%.80q takes only the answers that it lists.", field.Label()).In("answers")
	case field.Type != wire.FieldMulti && max(picked, own) > 1:
		return wire.InvalidParams.Errorf("%.80q takes one answer.", field.Label()).In("answers")
	}
	return nil
}
