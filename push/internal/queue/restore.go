package queue

import "github.com/tailgate-dev/tailgate/internal/sqlite"

// DropAll returns what forgets every push that is due, before the Queue is opened.
func DropAll() sqlite.Statement { return sqlite.SQL(`DELETE FROM deliveries`) }
