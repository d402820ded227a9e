import { Saved } from "../lib/saved";

/** Storage in memory, with room for so many keys. */
export function memory(room = Number.POSITIVE_INFINITY): Saved {
  const items = new Map<string, string>();
  return new Saved({
    get length() {
      return items.size;
    },
    key: (index) => [...items.keys()][index] ?? null,
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => {
      if (items.size >= room) throw new Error("quota exceeded");
      items.set(key, value);
    },
    removeItem: (key) => items.delete(key),
    clear: () => items.clear(),
  });
}

/** A WebSocket whose other end is the test. */
export class FakeSocket {
  readonly sent: { id: number; method: string }[] = [];
  closed = false;
  onopen?: () => void;
  onclose?: () => void;
  onmessage?: (event: { data: string }) => void;

  send(data: string): void {
    this.sent.push(JSON.parse(data));
  }

  close(): void {
    this.closed = true;
  }

  receive(frame: unknown): void {
    this.onmessage?.({ data: JSON.stringify(frame) });
  }
}

/** Lets every promise that can make progress do so. */
export function settle(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

export function snapshot(fields: object = {}) {
  return {
    session_id: "h.s",
    messages: [],
    has_older: false,
    pending: [],
    prompts: [],
    running: false,
    execution_generation: 0,
    info: { agent: "demo", project: "shop", cwd: "/shop", title: "", lazy: true, agent_error: "" },
    replay_epoch: "e",
    last_sequence: 0,
    ...fields,
  };
}

export function problem(status: number, code: string): Response {
  return Response.json({ code, detail: `Refused: ${code}.` }, { status });
}
