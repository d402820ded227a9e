// The parts of the session wire that the app uses. docs/session-wire.md describes the whole.

export interface Tool {
  tool_id: string;
  name: string;
  kind: string;
  context: string;
  status: "pending" | "in_progress" | "completed" | "failed";
  args?: unknown;
  result_text?: string;
  inline_diff?: string;
  truncated?: boolean;
  is_error?: boolean;
  approval?: { allowed: boolean; by: string };
}

/** One row of a transcript. */
export interface Message {
  row_id: number;
  role: "user" | "assistant" | "tool" | "system";
  text: string;
  display_kind?: "reasoning" | "failed" | "interrupted";
  submission_id?: string;
  sender?: string;
  tool?: Tool;
}

export interface Admission {
  admission_id: string;
  status: "queued" | "started" | "unknown" | "terminal";
  execution_generation: number;
}

export interface PendingPrompt extends Admission {
  input_id: string;
  text: string;
  text_truncated?: boolean;
}

export interface ApprovalOption {
  id: string;
  label: string;
  kind: "allow_once" | "allow_always" | "reject_once" | "reject_always";
}

export interface Approval {
  prompt_id: string;
  execution_generation: number;
  tool_kind: string;
  command: string;
  description: string;
  edit?: { diff: string };
  truncated?: boolean;
  options: ApprovalOption[];
}

export interface Settlement {
  prompt_id: string;
  outcome: "answered" | "expired";
  option_id?: string;
  by?: string;
}

export interface Info {
  agent: string;
  project: string;
  /** Kept from guests, as is `agent_error`. */
  cwd: string;
  title: string;
  lazy: boolean;
  agent_error: string;
}

export interface Queue {
  pending: PendingPrompt[];
  running: boolean;
  execution_generation: number;
}

export interface Page {
  messages: Message[];
  has_older: boolean;
}

export interface Snapshot extends Page, Queue {
  session_id: string;
  prompts: Approval[];
  info: Info;
  replay_epoch: string;
  last_sequence: number;
}

export type SessionEvent = { session_id: string; seq: number } & (
  | { type: "message.start"; payload: { input: { text: string; submission_id: string }; sender: string } }
  | { type: "message.delta" | "reasoning.delta"; payload: { text: string; row_id: number } }
  | { type: "message.complete"; payload: { status?: string; failure_reason?: string } }
  | { type: "tool.start" | "tool.update" | "tool.complete"; payload: Tool & { row_id: number } }
  | { type: "approval.request"; payload: Approval }
  | { type: "approval.settled"; payload: Settlement }
  | { type: "session.info"; payload: Partial<Info & Queue> }
  | { type: "session.title"; payload: { title: string } }
  | { type: "notice"; payload: { message: string } }
);

/** Every event but a replay gap has its place in the session's log. */
export type WireEvent = SessionEvent | { type: "session.replay_gap"; session_id: string };

type InSession<Params = unknown> = { session_id: string } & Params;

export interface Methods {
  "gateway.ping": { params: Record<string, never>; result: unknown };
  "session.create": { params: { agent: string; project: string; request_id: string }; result: Snapshot };
  "session.resume": { params: InSession; result: Snapshot };
  "session.history": { params: InSession<{ before: number }>; result: Page };
  "session.interrupt": { params: InSession<{ execution_generation: number }>; result: unknown };
  "prompt.submit": { params: InSession<{ text: string; submission_id: string }>; result: Admission };
  "prompt.cancel": { params: InSession<{ admission_id: string }>; result: Admission };
  "prompt.resolve_unknown": {
    params: InSession<{ admission_id: string; execution_generation: number }>;
    result: Admission;
  };
  "approval.respond": {
    params: InSession<{ prompt_id: string; execution_generation: number; option_id: string }>;
    result: { status: "resolved" | "already_resolved" };
  };
}

export type Call = <M extends keyof Methods>(method: M, params: Methods[M]["params"]) => Promise<Methods[M]["result"]>;
