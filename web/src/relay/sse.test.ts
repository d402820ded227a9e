import assert from "node:assert/strict";
import { test } from "node:test";
import { EventParser } from "./sse";

test("a stream gives the same events wherever it is cut", () => {
  const stream = ": comment\n\nevent: host\r\ndata: a: 1\r\ndata:\u2028b\r\n\r\ndata: {}\n\nevent: cut\ndata: short";
  for (let cut = 0; cut <= stream.length; cut++) {
    const parser = new EventParser();
    assert.deepEqual(
      [...parser.push(stream.slice(0, cut)), ...parser.push(stream.slice(cut))],
      [
        { type: "host", data: "a: 1\n\u2028b" },
        { type: "message", data: "{}" },
      ],
    );
  }
});
