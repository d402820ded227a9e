// Package admission is the rule book for a session's prompts: one queue, one
// turn at a time, and no prompt started twice. It is a pure state machine.
//
//	queued ──► started ──► terminal
//	   │          │           ▲
//	   │          └► unknown ─┤
//	   └──────────────────────┘
package admission

import (
	"slices"

	"github.com/tailgate-dev/tailgate/internal/wire"
)

// MaxQueued is how many prompts may wait in one session.
const MaxQueued = 32

// Row is one accepted prompt.
type Row struct {
	ID           string
	Principal    string // the id of the credential that sent it
	Sender       string // and its name
	SubmissionID string
	Preview      string // the start of the text
	Size         int    // of the whole text

	Sequence   int64
	Status     wire.Status
	Outcome    wire.Outcome // empty until terminal
	Epoch      int64        // the run of the desktop that admitted or started it
	Generation int64        // zero until started
}

// Queue is the state of one session. A method that changes a row returns it,
// for the caller to store. None alters a copy of the Queue, so a caller that
// fails to store a change just keeps the Queue that it had.
type Queue struct {
	Rows       []Row // those that are not terminal, in order
	Sequence   int64 // of the last admission
	Generation int64 // counts the turns that started
	Revision   int64 // counts the turns that ended
}

// Admit puts a prompt at the tail.
func (q *Queue) Admit(row Row, epoch int64) (Row, error) {
	waiting := len(q.Rows)
	if waiting > 0 && q.Rows[0].Status != wire.Queued {
		waiting--
	}
	if waiting >= MaxQueued {
		return Row{}, wire.QueueFull.Errorf("%d prompts are waiting already. Send this one when some have run, or cancel one.", MaxQueued)
	}
	q.Sequence++
	row.Sequence, row.Status, row.Epoch = q.Sequence, wire.Queued, epoch
	q.Rows = append(slices.Clip(q.Rows), row)
	return row, nil
}

// Head returns the first row if it has the given status. Only the first row
// can be anything but queued, and it is the next to start when it is.
func (q *Queue) Head(status wire.Status) (Row, bool) {
	if len(q.Rows) == 0 || q.Rows[0].Status != status {
		return Row{}, false
	}
	return q.Rows[0], true
}

// Find returns a row that is not terminal.
func (q *Queue) Find(id string) (Row, bool) {
	i := slices.IndexFunc(q.Rows, func(row Row) bool { return row.ID == id })
	if i < 0 {
		return Row{}, false
	}
	return q.Rows[i], true
}

// Start begins the next turn, if one may begin.
func (q *Queue) Start(epoch int64) (Row, bool) {
	row, ok := q.Head(wire.Queued)
	if !ok {
		return Row{}, false
	}
	q.Generation++
	row.Status, row.Epoch, row.Generation = wire.Started, epoch, q.Generation
	return q.replaceHead(row), true
}

// Settle ends the running turn, if there is one.
func (q *Queue) Settle(outcome wire.Outcome) (Row, bool) {
	row, ok := q.Head(wire.Started)
	if !ok {
		return Row{}, false
	}
	q.Revision++
	return q.end(row, outcome), true
}

// Lose marks the running turn, if there is one, as cut off at an unknown
// point. Nothing starts until it is resolved.
func (q *Queue) Lose() (Row, bool) {
	row, ok := q.Head(wire.Started)
	if !ok {
		return Row{}, false
	}
	row.Status = wire.Unknown
	return q.replaceHead(row), true
}

// Resolve gives up on the unknown turn, if that is the one named.
func (q *Queue) Resolve(id string, generation int64) (Row, bool) {
	row, ok := q.Head(wire.Unknown)
	if !ok || row.ID != id || row.Generation != generation {
		return Row{}, false
	}
	q.Revision++
	return q.end(row, wire.Interrupted), true
}

// Cancel removes a prompt, if it is still waiting.
func (q *Queue) Cancel(id string) (Row, bool) {
	row, ok := q.Find(id)
	if !ok || row.Status != wire.Queued {
		return Row{}, false
	}
	return q.end(row, wire.Cancelled), true
}

func (q *Queue) replaceHead(row Row) Row {
	q.Rows = slices.Concat([]Row{row}, q.Rows[1:])
	return row
}

func (q *Queue) end(row Row, outcome wire.Outcome) Row {
	q.Rows = slices.DeleteFunc(slices.Clone(q.Rows), func(other Row) bool { return other.ID == row.ID })
	row.Status, row.Outcome = wire.Terminal, outcome
	return row
}
