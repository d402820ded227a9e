package editors

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/sqlite"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
	"github.com/tailgate-dev/tailgate/internal/wire"
)

func TestASessionWhoseEventsHaveGoneStillLoads(t *testing.T) {
	t.Parallel()
	m := rig.Start(t)
	client := m.Script()
	phone := client.Dial(m.HostID).Create("demo")
	phone.Turn("output: 1\nsay: Long ago.")
	m.RestartAfter(sqlite.SQL(`DELETE FROM events WHERE last_seq < (SELECT max(last_seq) FROM events)`))

	s := attach(client, phone.ID)
	var kinds []string
	for _, update := range s.heard {
		kinds = append(kinds, update.Params.Update.SessionUpdate)
	}
	if fmt.Sprint(kinds) != "[user_message_chunk tool_call agent_message_chunk]" || !strings.Contains(string(s.heard[2].Params.Update.Content), "Long ago.") {
		t.Fatalf("the replay is %+v", s.heard)
	}
	for i, had := range s.heard {
		rest := dial(client, sessionPath(phone.ID))
		rest.want(0, "session/load", object{"sessionId": phone.ID, "_meta": object{"handler.dev/afterSeq": had.Params.Meta["handler.dev/seq"]}})
		if fmt.Sprint(rest.heard) != fmt.Sprint(s.heard[i+1:]) {
			t.Errorf("after update %d came %+v", i, rest.heard)
		}
	}
	if end := s.want(0, "session/prompt", prompt(phone.ID, "say: Now.")); end.Result.StopReason != "end_turn" {
		t.Errorf("the next turn ended with %+v", end)
	}
}

func TestTheBridgeOutlivesAMessageThatIsTooLong(t *testing.T) {
	t.Parallel()
	huge := `"method":"session/prompt","params":{"x":"` + strings.Repeat("x", wire.MaxMessage+8192) + `"}`
	answers := rig.Start(t).Pipe(`{"jsonrpc":"2.0","id":7,`+huge+"}\n{"+huge+"}\n"+`{"jsonrpc":"2.0","id":8,"method":"initialize"}`, "acp", "--agent", "demo")
	for _, want := range []string{`"id":7,"error":{"code":-32600`, `"id":null,"error":{"code":-32600`, `"id":8,"result"`} {
		if !strings.Contains(answers, want) {
			t.Errorf("%s is not in %.2000s", want, answers)
		}
	}
}
