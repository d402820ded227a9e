import { applyToRows, overlay } from "./transcript";
import type { Approval, Info, Page, Queue, SessionEvent, Settlement, Snapshot } from "./wire";

/** A session as of the event numbered `seq`. */
export interface SessionState extends Info, Queue, Page {
  epoch: string;
  seq: number;
  approvals: Approval[];
  /** How the turn's latest approval ended, with the label of the option that was chosen. */
  settled?: Settlement & { label?: string };
}

/** Starts from a snapshot, keeping the older pages of a previous state so that their reader keeps their place. */
export function fromSnapshot(snapshot: Snapshot, previous?: SessionState): SessionState {
  const { info, messages, has_older, pending, running, execution_generation } = snapshot;
  const page = previous?.epoch === snapshot.replay_epoch ? overlay(previous, snapshot) : { messages, has_older };
  return {
    ...info,
    ...page,
    pending,
    running,
    execution_generation,
    epoch: snapshot.replay_epoch,
    seq: snapshot.last_sequence,
    approvals: snapshot.prompts,
  };
}

/** Applies an event. One that the state already covers changes nothing. */
export function applyEvent(state: SessionState, event: SessionEvent): SessionState {
  if (event.seq <= state.seq) return state;
  return { ...state, ...changes(state, event), messages: applyToRows(state, event), seq: event.seq };
}

function changes({ approvals }: SessionState, { type, payload }: SessionEvent): Partial<SessionState> {
  switch (type) {
    case "session.info":
      return payload;
    case "session.title":
      return { title: payload.title };
    case "message.start":
      return { settled: undefined };
    case "approval.request":
      return { approvals: [...approvals, payload], settled: undefined };
    case "approval.settled": {
      const approval = approvals.find(({ prompt_id }) => prompt_id === payload.prompt_id);
      const label = approval?.options.find(({ id }) => id === payload.option_id)?.label;
      return { approvals: approvals.filter((other) => other !== approval), settled: { ...payload, label } };
    }
    default:
      return {};
  }
}

/** Adds the page before the row numbered `before`, unless the transcript no longer starts there. */
export function withOlder(state: SessionState, before: number, page: Page): SessionState {
  if (state.messages[0]?.row_id !== before) return state;
  return { ...state, messages: [...page.messages, ...state.messages], has_older: page.has_older };
}

/** Whether the desktop shows that it has a submission. */
export function hasSubmission({ pending, messages }: SessionState, id: string): boolean {
  return pending.some(({ input_id }) => input_id === id) || messages.some(({ submission_id }) => submission_id === id);
}
