package web_test

import (
	"strings"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

func TestEditAQueuedPrompt(t *testing.T) {
	p := newPhone(t)
	p.start("slow")
	p.WaitText("working working")
	p.send(strings.Repeat("long ", 600) + "tail")
	p.WaitText("Queued")
	p.Tap("Edit")
	p.WaitText("moves it to the end of the queue")
	p.check(`document.querySelector(".editor").value.endsWith("long tail")`)

	session, _ := p.desk.Script().Dial(p.desk.HostID).Resume(p.openSession())
	session.Submit("second")
	p.Type("Queued message", "edited")
	p.Tap("Save")
	p.WaitGone("long long")
	p.Tap("Stop")
	p.WaitText("You said: edited")
	p.wantPrompts("slow", "second", "edited")
	p.wantCleanConsole()
}

func TestEditThatComesTooLateIsKept(t *testing.T) {
	p := newPhone(t)
	p.start("slow")
	p.WaitText("working working")
	p.send("next")
	p.WaitText("Queued")
	p.Tap("Edit")
	p.Type("Queued message", "second thoughts")

	session, snapshot := p.desk.Script().Dial(p.desk.HostID).Resume(p.openSession())
	session.Must("session.interrupt", rig.Params{"session_id": session.ID, "execution_generation": snapshot.Generation}, nil)
	p.Tap("Keep as a draft")
	p.WaitFor(`document.querySelector(".composer textarea").value === "second thoughts"`)
	p.WaitText("You said: next")
	p.wantPrompts("slow", "next")
}

func TestRenameAndDelete(t *testing.T) {
	p := newPhone(t)
	p.start("hello")
	p.WaitText("You said: hello")
	p.WaitGone("Running")

	// The revision moves on unseen.
	p.deafen()
	session, _ := p.desk.Script().Dial(p.desk.HostID).Resume(p.openSession())
	session.Turn("meanwhile")
	p.Tap("Session options")
	p.Type("Title", "Greetings")
	p.Tap("Rename")
	p.WaitFor(`!document.querySelector("dialog")`)
	p.foreground()
	p.WaitFor(`document.querySelector(".bar h1").innerText === "Greetings"`)

	p.Tap("Session options")
	p.Tap("Delete session")
	p.Tap("Delete")
	p.WaitText("This session was deleted")
	p.Tap("Show all sessions")
	p.WaitText("No sessions yet")
}

func TestLongToolOutputLoadsOnDemand(t *testing.T) {
	p := newPhone(t)
	p.start("output: 3000000")
	p.Tap("Read a lot")
	p.Tap("Show more")
	p.Tap("Show more (2.0 MB left)")
	p.Tap("Show more (903 kB left)")
	p.WaitGone("Show more")
	p.check(`!document.querySelector(".failure")`)
	p.check(`document.querySelector(".sheet").textContent.length < 100_000`)
	p.WaitFor(`(block => (block.scrollIntoView(), block.innerText.endsWith("xxx")))(document.querySelector(".block:last-child"))`)
	p.wantCleanConsole()
}
