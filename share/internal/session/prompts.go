package session

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/text"
	"github.com/tailgate-dev/tailgate/internal/wire"
	"github.com/tailgate-dev/tailgate/share/internal/admission"
)

const (
	maxSubmissionID = 1024
	maxPreview      = 2 << 10
)

// Submit stores a prompt and queues it. A caller who repeats a submission id
// gets the present state of the first.
func (s *Session) Submit(caller api.Caller, p wire.SubmitParams) (wire.Admission, error) {
	submissionID := cmp.Or(p.SubmissionID, p.InputID)
	if err := checkPrompt(caller, submissionID, p.Text); err != nil {
		return wire.Admission{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	row, repeated, err := s.findAdmission(`principal = ? AND submission_id = ?`, caller.ID, submissionID)
	if err != nil {
		return wire.Admission{}, err
	}
	if repeated {
		first, err := s.promptText(row)
		if err == nil && first != p.Text {
			err = wire.AdmissionConflict.Errorf("That submission_id was used for another prompt. Use a new one.").In("submission_id")
		}
		return receipt(s.id, row), err
	}
	preview, _ := text.Cut(p.Text, maxPreview)
	err = s.commitLocked(func(c *change) (err error) {
		row, err = c.queue.Admit(admission.Row{
			ID: newID(), Principal: caller.ID, Sender: caller.Name, SubmissionID: submissionID, Preview: strings.Clone(preview), Size: len(p.Text),
		}, c.epoch)
		if err != nil {
			return err
		}
		c.putAdmission(row)
		if len(preview) < len(p.Text) {
			c.write(`INSERT INTO prompts VALUES (?, ?)`, row.ID, p.Text)
		}
		if c.Title == "" {
			c.suggestTitle(p.Text)
		}
		return nil
	})
	s.kickLocked()
	return receipt(s.id, row), err
}

func checkPrompt(caller api.Caller, submissionID, prompt string) error {
	visible := strings.TrimLeftFunc(prompt, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	switch {
	case submissionID == "" || len(submissionID) > maxSubmissionID:
		return wire.InvalidParams.Errorf("Send a submission_id of 1 to %d characters, so that a retry is safe.", maxSubmissionID).In("submission_id")
	case visible == "":
		return wire.InvalidParams.Errorf("The prompt is empty.").In("text")
	case len(prompt) > wire.MaxPrompt:
		return wire.InvalidParams.Errorf("The prompt is over the limit of 1 MiB. Put the text in a file, and name that.").In("text")
	// Gemini takes $ for / too.
	case strings.ContainsAny(visible[:1], "/$") && !caller.Can(api.SessionsApprove):
		return wire.PermissionDenied.Errorf("A prompt that starts with / or $ is a command to the agent, and needs the right to approve. Start it with a word.").In("text")
	}
	return nil
}

// Receipt returns the present state of an admission.
func (s *Session) Receipt(id string) (wire.Admission, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	row, err := s.admissionLocked(id)
	return receipt(s.id, row), err
}

func (s *Session) admissionLocked(id string) (admission.Row, error) {
	if row, ok := s.state.queue.Find(id); ok {
		return row, nil
	}
	row, found, err := s.findAdmission(`id = ?`, id)
	if err == nil && !found {
		err = wire.NotFound.Errorf("This session has no such admission.").In("admission_id")
	}
	return row, err
}

// Cancel removes a prompt from the queue, or stops it if it has started.
func (s *Session) Cancel(caller api.Caller, id string) (wire.Admission, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	row, err := s.admissionLocked(id)
	if err == nil && caller.Kind == api.Guest && row.Principal != caller.ID {
		return wire.Admission{}, wire.PermissionDenied.Errorf("A guest may cancel only their own prompts.")
	}
	switch row.Status {
	case wire.Queued:
		err = s.commitLocked(func(c *change) error {
			row = c.cancel(id)
			return nil
		})
	case wire.Started:
		s.interruptLocked()
	case wire.Unknown:
		err = wire.UnknownExecution.Errorf("Nobody knows how far that prompt got. Check the project, then call prompt.resolve_unknown.")
	case wire.Terminal:
	}
	return receipt(s.id, row), err
}

func (c *change) cancel(id string) admission.Row {
	row, ok := c.queue.Cancel(id)
	if ok {
		c.putAdmission(row)
		c.emitFor(row, wire.MessageComplete, wire.Complete{AdmissionID: id, Outcome: wire.Cancelled})
	}
	return row
}

// Resolve gives up on a turn whose end is unknown, which lets the queue go on.
func (s *Session) Resolve(p wire.ResolveParams) (wire.Admission, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	row, err := s.admissionLocked(p.AdmissionID)
	if err != nil || row.Status == wire.Terminal && row.Generation == p.Generation {
		return receipt(s.id, row), err
	}
	err = s.commitLocked(func(c *change) error {
		var ok bool
		if row, ok = c.queue.Resolve(p.AdmissionID, p.Generation); !ok {
			return wire.StaleGeneration.Errorf("That is not the turn whose end is unknown. Resume the session to see its state.")
		}
		c.putAdmission(row)
		return nil
	})
	s.kickLocked()
	return receipt(s.id, row), err
}

// Interrupt asks the given turn to stop. The queue is kept.
func (s *Session) Interrupt(generation int64) (wire.Handle, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := &s.state.queue
	if generation != queue.Generation {
		return wire.Handle{}, wire.StaleGeneration.Errorf("That is not the latest turn, so nothing was stopped.").In("execution_generation")
	}
	s.interruptLocked()
	handle := wire.Handle{
		Ref: refOf(s.id), InstanceID: s.m.instance, AuthorityEpoch: s.m.epoch,
		Revision: queue.Revision, Generation: queue.Generation, ExecutionState: "idle",
	}
	if _, ok := queue.Head(wire.Started); ok {
		handle.ExecutionState = "running"
	} else if _, ok := queue.Head(wire.Unknown); ok {
		handle.ExecutionState = "unknown"
	}
	return handle, nil
}

// interruptLocked writes nothing, so that an agent can be stopped on a full disk.
func (s *Session) interruptLocked() {
	if s.stopTurn != nil {
		s.stopTurn()
	}
}
