package apps

import "github.com/tailgate-dev/tailgate/internal/sqlite"

// portsSkipped is how many apps may have been added after a backup.
const portsSkipped = 100

// Rewind is for a Register that was loaded from a backup. The ports that were
// next in turn may have gone to apps since, whose data browsers still keep
// under those origins, so no other app gets them.
func (r *Register) Rewind() error {
	return r.cfg.DB.Write(sqlite.SQL(`
		WITH RECURSIVE next (n, port) AS (
			SELECT 1, ifnull(max(port), ?) + 1 FROM apps UNION ALL SELECT n + 1, port + 1 FROM next WHERE n < ?)
		INSERT OR IGNORE INTO reserved_ports SELECT port FROM next`, usualPort, portsSkipped))
}
