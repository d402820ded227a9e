import { Reconnector } from "../lib/reconnect";
import { Store } from "../lib/store";
import type { Outbox } from "./outbox";
import { isRefusal, type Refusal, RpcSocket } from "./rpc";
import { applyEvent, fromSnapshot, hasSubmission, type SessionState, withOlder } from "./state";
import type { Call, WireEvent } from "./wire";

export interface SessionLink {
  up: boolean;
  /** Set when the desktop will not show this session. */
  refusal?: Refusal;
}

/** Follows one session. Each connection starts from a snapshot, which also mends any gap in the events. */
export class LiveSession {
  /** Undefined until the first snapshot. */
  readonly state = new Store<SessionState | undefined>(undefined);
  readonly link = new Store<SessionLink>({ up: false });

  readonly #connection = new Reconnector(
    (signal, established) => this.#follow(signal, established),
    (cause) => {
      const refusal = isRefusal(cause, "not_found", "permission_denied") ? cause : undefined;
      this.link.set({ up: false, refusal });
      if (!refusal) return;
      this.state.set(undefined);
      this.stop();
    },
  );

  constructor(
    readonly id: string,
    readonly call: Call,
    private readonly dial: () => Promise<WebSocket>,
    private readonly outbox: Outbox,
  ) {}

  resync(): void {
    this.link.set({ ...this.link.value, up: false });
    this.#connection.restart();
  }

  /** Tries now if it is waiting to reconnect. */
  hurry(): void {
    this.#connection.hurry();
  }

  stop(): void {
    this.#connection.stop();
  }

  async loadOlder(): Promise<void> {
    const before = this.state.value?.messages[0]?.row_id;
    if (before === undefined) return;
    const page = await this.call("session.history", { session_id: this.id, before });
    this.state.set(this.state.value && withOlder(this.state.value, before, page));
  }

  async #follow(signal: AbortSignal, established: () => void): Promise<void> {
    // Events can overtake the snapshot, and wait here for it.
    let early: WireEvent[] | undefined = [];
    const receive = (event: WireEvent) => {
      if (early) early.push(event);
      else if (!this.#apply(event)) socket.close();
    };
    const socket = new RpcSocket(await this.dial(), receive);
    signal.addEventListener("abort", () => socket.close());
    try {
      signal.throwIfAborted();
      // The snapshot accounts for all that was accepted before it, even what has left its page.
      const accepted = this.outbox.of(this.id).filter((entry) => entry.accepted);
      const snapshot = await socket.call("session.resume", { session_id: this.id });
      this.#show(fromSnapshot(snapshot, this.state.value));
      for (const entry of accepted) this.outbox.remove(entry.id);

      const overtakers = early;
      early = undefined;
      overtakers.forEach(receive);
      established();
      this.link.set({ up: true });
      await socket.closed;
    } finally {
      socket.close();
    }
  }

  /** Reports false if events have been missed. */
  #apply(event: WireEvent): boolean {
    const state = this.state.value;
    if (!state || event.session_id !== this.id) return true;
    if (event.type === "session.replay_gap" || event.seq > state.seq + 1) return false;
    this.#show(applyEvent(state, event));
    return true;
  }

  #show(state: SessionState): void {
    this.state.set(state);
    for (const { id } of this.outbox.of(this.id)) {
      if (hasSubmission(state, id)) this.outbox.remove(id);
    }
  }
}
