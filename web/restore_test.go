package web_test

import (
	"path/filepath"
	"testing"
)

func TestAnOpenSessionGoesBackWithARestore(t *testing.T) {
	p := newPhone(t)
	p.start("run: true")
	p.WaitText("Run this command?")
	p.send("waits")
	p.WaitText("Queued")
	file := filepath.Join(t.TempDir(), "home.tar.gz")
	p.desk.Run("backup", file)
	p.Tap("Allow")
	p.WaitText("You said: waits")
	p.desk.Stop()
	p.desk.Run("restore", file, "--yes")
	p.desk.Up()

	p.WaitText("Restored from a backup")
	p.WaitGone("You said: waits")
	for _, prompt := range []string{"run: true", "waits"} {
		p.WaitFor(`document.querySelector(".request .subject")?.textContent === "` + prompt + `"`)
		p.Tap("Move on")
	}
	p.WaitGone("This turn was cut off")
	p.send("fresh")
	p.WaitText("You said: fresh")
	p.wantPrompts("run: true", "waits", "fresh")
}
