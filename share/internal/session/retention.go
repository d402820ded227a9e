package session

import (
	"cmp"
	"errors"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
)

// The event log serves only to catch a viewer up. One that is further behind
// takes a snapshot, which is made from the transcript, and that is kept.
const (
	eventRetention = 30 * 24 * time.Hour // after a session's last activity
	maxEvents      = 100_000             // of one session
	maxMutations   = 100_000
	// minSpareAge keeps a session that has only just been registered from giving way.
	minSpareAge = time.Hour
)

// Trim drops what is past its retention.
func (m *Manager) Trim(now time.Time) error {
	err := m.cfg.DB.Append(oldImages(), sqlite.SQL(`DELETE FROM mutations WHERE rowid <= (SELECT max(rowid) FROM mutations) - ?`, maxMutations))
	for _, s := range m.All() {
		if m.ctx.Err() == nil {
			err = cmp.Or(err, s.trimEvents(now))
		}
	}
	return err
}

// trimEvents keeps the newest commit, which has the seq, and all that recover would replay.
func (s *Session) trimEvents(now time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	st := &s.state
	var keepFrom int64
	switch {
	case now.Sub(st.LastActiveAt) > eventRetention:
		keepFrom = st.seq
	case st.Source != SourceAEP: // whose supervisor must read every event, however far behind it is
		keepFrom = st.seq - maxEvents
	}
	keepFrom = min(keepFrom, cmp.Or(st.TurnSeq, st.OpenRowID, st.seq))
	if keepFrom <= 1 || st.deleted {
		return nil
	}
	return s.m.cfg.DB.Append(sqlite.SQL(`DELETE FROM events WHERE session = ? AND last_seq < ?`, s.num, keepFrom))
}

// errTrimmed means that the first of the events asked for is gone.
var errTrimmed = errors.New("the events are past their retention")

// spare reports whether a session may give way to a new one. Those that come
// by themselves, with each terminal and each agent at the desk, may once they
// have ended, unless somebody has cared to name them.
func (st *state) spare(now time.Time) bool {
	ended := st.hangUp == nil && !st.desk.attended && len(st.asks) == 0 && len(st.queue.Rows) == 0
	return st.Kind != api.AgentSession && ended && !st.Named && now.Sub(st.LastActiveAt) > minSpareAge
}

// dropSpareLocked deletes the spare session that has been idle longest, and reports whether it did.
func (m *Manager) dropSpareLocked() bool {
	var oldest *Session
	now, since := sqlite.Now(), sqlite.Now()
	for _, s := range m.sessions {
		if st := s.current(); st.spare(now) && !st.deleted && st.LastActiveAt.Before(since) {
			oldest, since = s, st.LastActiveAt
		}
	}
	if oldest == nil {
		return false
	}
	oldest.mu.Lock()
	defer oldest.mu.Unlock()
	err := oldest.commitLocked(func(c *change) error {
		c.deleted = c.spare(now)
		return nil
	})
	if err != nil || !oldest.state.deleted {
		return false
	}
	delete(m.sessions, oldest.id)
	m.changed.Mark(oldest.id)
	return true
}
