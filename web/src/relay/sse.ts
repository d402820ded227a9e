export interface ServerEvent {
  type: string;
  data: string;
}

/** Parses server-sent events. EventSource would, but it cannot send an Authorization header. */
export class EventParser {
  #partial = "";
  #type = "";
  #data: string[] = [];

  /** Takes the next piece of the stream, cut anywhere, and returns the events that it completes. */
  push(chunk: string): ServerEvent[] {
    // A final CR may be the first half of a CRLF.
    const lines = (this.#partial + chunk).split(/\r\n|\n|\r(?!$)/);
    this.#partial = lines.pop() ?? "";
    return lines.flatMap((line) => this.#read(line) ?? []);
  }

  #read(line: string): ServerEvent | undefined {
    if (line === "") {
      const event = this.#data.length > 0 ? { type: this.#type || "message", data: this.#data.join("\n") } : undefined;
      this.#type = "";
      this.#data = [];
      return event;
    }
    const [, field, value = ""] = /^([^:]*):? ?(.*)$/s.exec(line) ?? [];
    if (field === "event") this.#type = value;
    if (field === "data") this.#data.push(value);
    return undefined;
  }
}
