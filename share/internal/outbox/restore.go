package outbox

import "github.com/tailgate-dev/tailgate/internal/sqlite"

// Rewind is for an Outbox that has come from a backup. It blanks the asks that
// were open, so that their expiry does not replace an answer which the relay has had since.
func (o *Outbox) Rewind() error {
	return o.db.Write(sqlite.SQL(`UPDATE outbox SET message = 'null' WHERE message -> '$.ask' IS NOT NULL AND ifnull(message ->> '$.ask.outcome', '') = ''`))
}

// Rehome returns what readdresses the messages for the home's own relay, which has moved away.
func Rehome(relay string) sqlite.Statement {
	return sqlite.SQL(`UPDATE outbox SET relay = ? WHERE relay = ''`, relay)
}
