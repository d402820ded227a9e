/** A request that the relay has stored for a desktop. */
export interface Held {
  id: string;
  /** The idempotency key that it was sent under. */
  key: string;
  state: "held" | "sent" | "delivered" | "refused" | "lapsed" | "cancelled" | "unknown";
  /** The desktop's reply. */
  response?: unknown;
  /** Why the relay itself refused it. */
  detail?: string;
}

export interface HeldEvent {
  type: "held";
  data: Held;
}
