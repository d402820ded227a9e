package admission

import "github.com/tailgate-dev/tailgate/internal/wire"

// Leap moves the counts of a queue that has gone back in time on to n at least.
func (q *Queue) Leap(n int64) {
	q.Sequence, q.Revision = max(q.Sequence, n), max(q.Revision, n)
	if _, running := q.Head(wire.Started); !running { // whose turn stays the latest
		q.Generation = max(q.Generation, n)
	}
}

// Doubt makes each waiting prompt an unknown turn, in a queue that has gone
// back in time. They are resolved one by one, in order.
func (q *Queue) Doubt() (doubted []Row) {
	for _, row := range q.Rows {
		if row.Status == wire.Queued {
			q.Generation++
			row.Status, row.Generation = wire.Unknown, q.Generation
			doubted = append(doubted, q.replace(row))
		}
	}
	return doubted
}
