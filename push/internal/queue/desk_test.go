package queue

import (
	"testing"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
)

func TestTypingAtTheDeskHoldsPushesBack(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Typed("host.session", time.Now())
		f.add(api.MessageFinished, "seen at the desk")
		f.add(api.MessageApproval, "still waiting")
		f.add(api.MessageApp, "of no session")
		time.Sleep(time.Minute)
		f.Typed("host.session", time.Now())
		f.want("0s phone of no session", "3m0s phone still waiting")
	})
	withFixture(t, func(f *fixture) {
		f.Typed("host.session", time.Now())
		f.add(api.MessageFinished, "unseen")
		f.want("2m0s phone unseen")
	})
}
