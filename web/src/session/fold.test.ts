import assert from "node:assert/strict";
import { test } from "node:test";
import { fold } from "./fold";
import { place } from "./window";

const tool = (fields) => ({ role: "tool", tool: { status: "completed", ...fields } });
const kinds = {
  U: { role: "user" },
  S: { role: "user", display_kind: "steer" },
  A: { role: "assistant" },
  R: { role: "assistant", display_kind: "reasoning" },
  F: { role: "system", display_kind: "failed" },
  t: tool({}),
  p: tool({ status: "in_progress" }),
  y: tool({ approval: { allowed: true } }),
  q: tool({ name: "AskUserQuestion" }),
};

const rows = (letters) =>
  [...letters].map((letter, i) => ({ ...kinds[letter], letter, text: "", row_id: i + 1, timestamp: 60 * (i + 1) }));

function items(letters, running = false, { calls = [], work = [], spared = [] } = {}) {
  return fold(rows(letters), running, { calls: new Set(calls), work: new Set(work), spared: new Set(spared) });
}

const shape = (...args) =>
  items(...args)
    .map(({ type, row, rows }) => row?.letter ?? `${type}${rows.length}`)
    .join(" ");

test("a running turn folds only its finished, adjacent calls", () => {
  assert.equal(shape("UttAtytttp", true), "U calls2 A t y calls3 p");
  assert.equal(shape("Utttp", true, { calls: [3] }), "U calls3 t t t p");
});

test("a finished turn folds all but what a person said or decided, and its answer", () => {
  assert.equal(shape("URttAyqStAAUtt", true), "U work5 y q S A A U calls2");
  assert.equal(shape("UAttA", false, { work: [3] }), "U work3 A calls2 A");
  assert.equal(items("UttA")[1].seconds, 180);
  assert.equal(items("ttA")[0].seconds, undefined);
});

test("a turn stays open if it failed, did little, or was being read", () => {
  assert.equal(shape("UAttF"), "U A calls2 F");
  assert.equal(shape("UtA"), "U t A");
  assert.equal(shape("UAttA", false, { spared: [4] }), "U A calls2 A");
});

test("the window stays small, holds the reader, and moves in steps", () => {
  const all = items("UttA".repeat(300), false, { work: [2, 6], calls: [2] });
  let window = place(all, undefined);
  assert.equal(window.end, all.length);
  let moves = 0;
  for (let i = all.length - 1; i >= 0; i--) {
    const next = place(all, all[i].at, window.centre);
    if (next.centre !== window.centre) moves++;
    window = next;
    assert.ok(window.start <= Math.max(0, i - 20) && window.end >= Math.min(all.length, i + 40), `at ${i}`);
    assert.ok(window.end - window.start <= 151);
  }
  assert.ok(moves < all.length / 25);
});

test("long replies count for their length", () => {
  const all = items("A".repeat(50)).map((item) => ({ ...item, row: { ...item.row, text: "x".repeat(200_000) } }));
  assert.deepEqual(place(all, 20), { start: 18, end: 21, centre: 20 });
});
