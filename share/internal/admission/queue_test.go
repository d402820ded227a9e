package admission

import (
	"reflect"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/tailgate-dev/tailgate/internal/wire"
)

// TestRules tries any order of operations against what the package promises.
func TestRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var q Queue
		stored := map[string]Row{} // as a caller would keep them
		var lastStarted int64
		legal := map[wire.Status][]wire.Status{
			"":           {wire.Queued},
			wire.Queued:  {wire.Started, wire.Terminal},
			wire.Started: {wire.Unknown, wire.Terminal},
			wire.Unknown: {wire.Terminal},
		}
		apply := func(operation func() (Row, bool)) {
			before, rows := q, slices.Clone(q.Rows)
			row, changed := operation()
			if !reflect.DeepEqual(before.Rows, rows) {
				t.Fatal("a copy of the queue was altered")
			}
			if !changed {
				if !reflect.DeepEqual(before, q) {
					t.Fatal("a refusal changed the queue")
				}
				return
			}
			if !slices.Contains(legal[stored[row.ID].Status], row.Status) {
				t.Fatalf("%s went from %q to %q", row.ID, stored[row.ID].Status, row.Status)
			}
			if row.Status == wire.Started {
				if row.Sequence <= lastStarted || row.Generation != before.Generation+1 {
					t.Fatalf("%+v started out of order", row)
				}
				lastStarted = row.Sequence
			}
			stored[row.ID] = row
		}
		anyID := func() string { return strconv.Itoa(rapid.IntRange(0, len(stored)).Draw(t, "id")) }
		t.Repeat(map[string]func(*rapid.T){
			"admit": func(t *rapid.T) {
				for range rapid.IntRange(1, 20).Draw(t, "count") {
					apply(func() (Row, bool) {
						row, err := q.Admit(Row{ID: strconv.Itoa(len(stored))}, 1)
						return row, err == nil
					})
				}
			},
			"start":   func(*rapid.T) { apply(func() (Row, bool) { return q.Start(1) }) },
			"settle":  func(*rapid.T) { apply(func() (Row, bool) { return q.Settle(wire.Completed) }) },
			"lose":    func(*rapid.T) { apply(q.Lose) },
			"cancel":  func(*rapid.T) { apply(func() (Row, bool) { return q.Cancel(anyID()) }) },
			"resolve": func(*rapid.T) { apply(func() (Row, bool) { return q.Resolve(anyID(), q.Generation) }) },
			"": func(t *rapid.T) {
				count := map[wire.Status]int{}
				for _, row := range stored {
					count[row.Status]++
					if listed, ok := q.Find(row.ID); ok == (row.Status == wire.Terminal) || ok && !reflect.DeepEqual(listed, row) {
						t.Fatalf("%+v is stored, and the queue has %+v", row, listed)
					}
				}
				if count[wire.Queued] > MaxQueued || count[wire.Started]+count[wire.Unknown] > 1 {
					t.Fatalf("the queue holds %v", count)
				}
			},
		})
	})
}
