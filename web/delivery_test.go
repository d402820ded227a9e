package web_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOutboxSurvivesARestartOfBothEnds(t *testing.T) {
	p := newPhone(t)
	p.start("one")
	p.WaitText("You said: one")
	p.WaitGone("Running")
	p.WaitFor(`navigator.serviceWorker.controller`)

	p.desk.Stop()
	p.send("two")
	p.send("three")
	p.WaitText("On this phone")
	p.Reload()
	p.WaitText("Can’t reach the relay")
	p.WaitText("three")

	p.desk.Up()
	p.WaitText("You said: three")
	p.WaitGone("On this phone")
	p.wantPrompts("one", "two", "three")
}

func TestLostAnswersRepeatNothing(t *testing.T) {
	p := newPhone(t)
	loseAnswer(p.Browser, "session.create")
	p.Tap("New session")
	p.send("one")
	p.WaitText("The relay did not answer.")

	loseAnswer(p.Browser, "prompt.submit")
	p.Tap("Send")
	p.WaitText("You said: one")
	p.send("two")
	p.WaitText("You said: two")
	p.wantPrompts("one", "two")
	p.check(`document.querySelectorAll(".card").length === 1`)
}

func TestUndeliveredApprovalCanBeRetried(t *testing.T) {
	p := newPhone(t)
	p.start("run: touch made")
	p.WaitText("Run this command?")
	p.check(`(window.realFetch = fetch, window.fetch = () => Promise.reject(new TypeError("offline")), true)`)
	p.Tap("Allow")
	p.WaitText("Not delivered.")

	p.check(`(window.fetch = realFetch, true)`)
	p.Tap("Allow")
	p.WaitText("Done.")
	if !p.desk.Has("made") {
		t.Error("the approved command did not run")
	}
}

func TestCutOffTurnWaitsForAChoice(t *testing.T) {
	p := newPhone(t)
	p.start("run: touch made")
	p.WaitText("Run this command?")
	p.desk.Kill()
	p.desk.Up()
	p.WaitText("This turn was cut off")
	p.WaitGone("Run this command?")
	p.wantPrompts("run: touch made")

	p.Tap("Send it again")
	p.Tap("Allow")
	p.WaitText("Done.")
	p.wantPrompts("run: touch made", "run: touch made")
}

func TestFailedTurnCanBeSentAgain(t *testing.T) {
	p := newPhone(t)
	p.start("crash")
	p.WaitText("out of memory")
	p.Tap("Send again")
	p.WaitFor(`document.querySelectorAll(".row-failed").length === 2`)
	p.wantPrompts("crash", "crash")
}

func TestPromptWaitsForASlowAgent(t *testing.T) {
	gate := filepath.Join(t.TempDir(), "gate")
	p := newPhone(t, "gate", gate)
	p.start("early")
	p.WaitText("Starting demo…")
	if err := os.WriteFile(gate, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	p.WaitText("You said: early")
	p.wantPrompts("early")
}

func TestAgentThatCannotStartSaysWhy(t *testing.T) {
	p := newPhone(t, "exit")
	p.start("hello")
	p.WaitText("bad configuration")
	p.WaitText("Send again")
}
