package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tailgate-dev/tailgate/internal/desk/console"
	"github.com/tailgate-dev/tailgate/internal/wire"
)

// settleTime is how long an ask shows before it can be answered, so that an
// answer meant for the one before does not land on it.
const settleTime = 400 * time.Millisecond

// asking is the approval or question on the screen, and the answers so far.
type asking struct {
	wire.Ask
	shown   time.Time
	field   int
	answers map[string][]string
}

func (t *transcript) ask(agent string, ask wire.Ask) *asking {
	t.paragraph()
	if ask.Kind == wire.KindQuestion {
		t.Linef(console.Yellow, "%s asks: %s", agent, ask.Question)
		t.field(ask.Fields[0])
	} else {
		t.approval(agent, ask)
	}
	return &asking{Ask: ask, shown: time.Now(), answers: map[string][]string{}}
}

func (t *transcript) approval(agent string, ask wire.Ask) {
	t.Linef(console.Yellow, "%s needs your approval:", agent)
	if ask.Description != "" && ask.Description != ask.Command {
		t.Linef(console.Plain, "│ %s", ask.Description)
	}
	for line := range strings.Lines(ask.Command) {
		t.Linef(console.Bold, "│ %s", visible(line))
	}
	for line := range strings.Lines(cmp.Or(ask.Edit, &wire.Edit{}).Diff) {
		t.Linef(map[byte]console.Style{'+': console.Green, '-': console.Red}[line[0]], "│ %s", visible(line))
	}
	if ask.Truncated {
		t.Linef(console.Red, "This is only the beginning: the rest is too long to show.")
	}
	for i, option := range ask.Options {
		t.Linef(console.Plain, "%3d  %s", i+1, option.Label)
	}
}

// visible spells out the characters that would hide, or hide others, in a line to approve.
func visible(line string) string {
	var out strings.Builder
	for _, r := range strings.TrimSuffix(line, "\n") {
		if strconv.IsGraphic(r) || r == '\t' {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "<%U>", r)
		}
	}
	return out.String()
}

func (t *transcript) field(field wire.Field) {
	t.Linef(console.Bold, "%s", strings.TrimSuffix(field.Label()+": "+field.Description, ": "))
	for i, option := range field.Options {
		t.Linef(console.Plain, "%3d  %s", i+1, strings.TrimSuffix(option.Label+": "+option.Description, ": "))
	}
}

func (t *transcript) settled(ask wire.Ask, settled wire.Settled) {
	verdict := "Answered"
	if i := slices.IndexFunc(ask.Options, func(o wire.Option) bool { return o.ID == settled.OptionID }); i >= 0 {
		verdict = ask.Options[i].Label
	}
	switch {
	case settled.Outcome != "answered":
		verdict = "No longer asked"
	case settled.By != t.me:
		verdict += " (" + settled.By + ")"
	}
	t.Linef(console.Yellow, "→ %s", verdict)
	t.paragraph()
}

// hint says what to type.
func (a *asking) hint() string {
	if a.Kind == wire.KindApproval {
		return "Type a number, y or n, then Enter"
	}
	field := a.Fields[a.field]
	hint := "Type your answer"
	if len(field.Options) > 0 {
		hint = map[bool]string{true: "Type numbers, such as 1,2", false: "Type a number"}[field.Type == wire.FieldMulti]
		if field.FreeText {
			hint += ", or your own answer"
		}
	}
	if !field.Required {
		hint += " · Enter alone skips it"
	}
	return hint
}

// option returns the option of an approval that a line names.
func (a *asking) option(line string) (wire.Option, bool) {
	choice := map[string]string{"y": "once", "yes": "once", "n": "deny", "no": "deny"}[strings.ToLower(line)]
	for i, option := range a.Options {
		if line == strconv.Itoa(i+1) || choice != "" && choice == option.Choice {
			return option, true
		}
	}
	return wire.Option{}, false
}

// fill takes a line as the answer to the present field, and reports whether it fits.
func (a *asking) fill(line string) bool {
	field := a.Fields[a.field]
	values := picked(field, line)
	switch {
	case line == "" && !field.Required:
	case values != nil:
		a.answers[field.ID] = values
	case line != "" && (len(field.Options) == 0 || field.FreeText):
		a.answers[field.ID] = []string{line}
	default:
		return false
	}
	a.field++
	return true
}

// picked returns the values of the options that a line lists by number or label, or nil.
func picked(field wire.Field, line string) (values []string) {
	for word := range strings.SplitSeq(line, ",") {
		word = strings.TrimSpace(word)
		i := slices.IndexFunc(field.Options, func(o wire.FieldOption) bool { return strings.EqualFold(o.Label, word) })
		if n, err := strconv.Atoi(word); err == nil && n >= 1 && n <= len(field.Options) {
			i = n - 1
		}
		if i < 0 || len(values) > 0 && field.Type != wire.FieldMulti {
			return nil
		}
		values = append(values, field.Options[i].Value)
	}
	return values
}
