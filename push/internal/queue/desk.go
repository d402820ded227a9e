package queue

import (
	"maps"
	"time"
)

// deskGrace is how long somebody counts as being at the desk after typing there.
const deskGrace = 2 * time.Minute

// Typed records that somebody typed to a session's agent at the desk. Its pushes
// are held until they seem to have left. What was on their screen as they typed
// is not pushed at all, unless it still waits for an answer.
func (q *Queue) Typed(sessionID string, at time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	maps.DeleteFunc(q.attended, func(_ string, until time.Time) bool { return time.Now().After(until) })
	q.attended[sessionID] = at.Add(deskGrace)
	for _, d := range q.devices {
		q.dropLocked(d, func(it *item) bool { return it.SessionID == sessionID && it.Ask == nil && it.queuedAt.Before(at) })
	}
}
