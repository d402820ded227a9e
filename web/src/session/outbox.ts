import { randomId } from "../lib/id";
import { backoff } from "../lib/reconnect";
import type { Saved } from "../lib/saved";
import { Store } from "../lib/store";
import { isProblem } from "../relay/http";
import { isRefusal, Refusal } from "./rpc";
import type { Admission } from "./wire";

/** Each entry has its own key, so that two tabs never write over each other's. */
const keyPrefix = "outbox:";

/** A prompt on its way to a desktop. */
export interface Entry {
  /** The submission id. The desktop runs it once, however often it is sent. */
  id: string;
  session: string;
  text: string;
  /** The device or guest that wrote it. A desktop knows a submission id only under that credential. */
  device: string;
  order: number;
  /** The desktop has it. The entry stays in memory until the session shows the prompt, so that it never blinks out. */
  accepted?: boolean;
  /** Why the desktop has asked for it to wait. */
  delay?: string;
  /** Why it will not be sent again. */
  refusal?: string;
}

/** Saves each prompt before sending it, and sends it until the desktop answers: in order within a session. */
export class Outbox {
  readonly entries: Store<Entry[]>;

  /** The sessions that are being sent to, each with a function that ends its wait for a retry. */
  readonly #senders = new Map<string, (() => void) | undefined>();
  #stopped = false;

  constructor(
    private readonly saved: Saved,
    private readonly device: string,
    private readonly submit: (entry: Entry) => Promise<Admission>,
  ) {
    const refusal = "This was written under an earlier pairing or link. Check whether it ran before you resend it.";
    const entries = saved.list<Entry>(keyPrefix).sort((a, b) => a.order - b.order);
    this.entries = new Store(entries.map((entry) => (entry.device === device ? entry : { ...entry, refusal })));
  }

  of(session: string): Entry[] {
    return this.entries.value.filter((entry) => entry.session === session);
  }

  /** Takes charge of a prompt. It throws if the prompt cannot be saved, and then sends nothing. */
  add(session: string, text: string, id = randomId()): void {
    if (this.entries.value.some((entry) => entry.id === id)) return;
    const order = Math.max(Date.now(), (this.entries.value.at(-1)?.order ?? 0) + 1);
    const entry = { id, session, text, device: this.device, order };
    if (!this.saved.set(keyPrefix + id, entry)) {
      throw new Refusal("no_room", "This browser has no room to keep the message, so it was not sent.");
    }
    this.entries.set([...this.entries.value, entry]);
    this.flush();
  }

  remove(id: string): void {
    this.saved.remove(keyPrefix + id);
    this.entries.set(this.entries.value.filter((entry) => entry.id !== id));
  }

  /** Sends whatever is waiting, now. */
  flush(): void {
    for (const session of new Set(this.entries.value.filter(isUnsent).map((entry) => entry.session))) {
      if (this.#senders.has(session)) this.#senders.get(session)?.();
      else void this.#drain(session);
    }
  }

  stop(): void {
    this.#stopped = true;
    for (const wake of this.#senders.values()) wake?.();
  }

  async #drain(session: string): Promise<void> {
    this.#senders.set(session, undefined);
    let failures = 0;
    while (!this.#stopped) {
      const entry = this.of(session).find(isUnsent);
      if (!entry) break;
      if (await this.#send(entry)) failures = 0;
      else await this.#pause(session, backoff(failures++));
    }
    this.#senders.delete(session);
  }

  /** Reports whether the entry got a final answer. */
  async #send(entry: Entry): Promise<boolean> {
    try {
      const { status } = await this.submit(entry);
      if (status === "terminal") this.remove(entry.id);
      else this.#replace({ ...entry, accepted: true, delay: undefined });
    } catch (error) {
      if (!isFinal(error)) {
        this.#replace({ ...entry, delay: error instanceof Refusal ? error.message : undefined });
        return false;
      }
      this.#replace({ ...entry, refusal: error.message });
    }
    return true;
  }

  #replace(entry: Entry): void {
    if (this.#stopped || !this.entries.value.some(({ id }) => id === entry.id)) return;
    if (entry.accepted) this.saved.remove(keyPrefix + entry.id);
    else this.saved.set(keyPrefix + entry.id, entry);
    this.entries.set(this.entries.value.map((old) => (old.id === entry.id ? entry : old)));
  }

  #pause(session: string, ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, ms);
      this.#senders.set(session, () => {
        clearTimeout(timer);
        resolve();
      });
    });
  }
}

function isUnsent(entry: Entry): boolean {
  return !entry.accepted && entry.refusal === undefined;
}

/** Whether sending again could only be refused again. */
function isFinal(error: unknown): error is Error {
  return (
    isRefusal(error, "invalid_params", "permission_denied", "not_found", "admission_conflict") ||
    isProblem(error, "invalid_request", "too_large", "forbidden", "not_found")
  );
}
