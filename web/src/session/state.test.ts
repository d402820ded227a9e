import assert from "node:assert/strict";
import { test } from "node:test";
import { snapshot } from "../testing/fakes";
import { applyEvent, fromSnapshot, waitingPrompts, withOlder } from "./state";
import { failedPrompt } from "./transcript";

const play = (state, ...events) =>
  events.reduce((state, [type, payload]) => applyEvent(state, { type, payload, seq: state.seq + 1 }), state);
const rows = (...ids) => ids.map((row_id) => ({ row_id, role: "assistant", text: `row ${row_id}` }));
const ids = (state) => state.messages.map(({ row_id }) => row_id);
const start = ["message.start", { input: { text: "go", submission_id: "a" } }];

test("a turn's events build its rows", () => {
  const state = play(
    fromSnapshot(snapshot()),
    start,
    ["reasoning.delta", { row_id: 2, text: "hm" }],
    ["tool.start", { row_id: 3, status: "pending" }],
    ["message.delta", { row_id: 4, text: "Do" }],
    ["tool.complete", { row_id: 3, status: "completed" }],
    ["novelty", {}],
    ["message.delta", { row_id: 4, text: "ne" }],
    ["message.complete", { status: "interrupted" }],
  );
  assert.deepEqual(
    state.messages.map((row) => `${row.display_kind ?? row.role}:${row.tool?.status ?? row.text}`),
    ["user:go", "reasoning:hm", "tool:completed", "assistant:Done", "interrupted:"],
  );
});

test("a half-streamed reply goes on from a snapshot, with nothing doubled", () => {
  const state = fromSnapshot(snapshot({ messages: rows(4), last_sequence: 5 }));
  const delta = (seq) => ({ type: "message.delta", seq, payload: { row_id: 4, text: "!" } });
  assert.equal(applyEvent(applyEvent(state, delta(5)), delta(6)).messages[0].text, "row 4!");
});

test("only a turn that has just failed can be sent again", () => {
  const failed = play(fromSnapshot(snapshot()), start, ["message.complete", { status: "error", failure_reason: "no" }]);
  assert.equal(failedPrompt(failed.messages).text, "go");
  assert.equal(failedPrompt(play(failed, start).messages), undefined);
});

test("settling one approval leaves the others open", () => {
  const request = (prompt_id) => ["approval.request", { prompt_id, options: [{ id: "y", label: "Allow" }] }];
  const state = play(fromSnapshot(snapshot()), request("p"), request("q"), [
    "approval.settled",
    { prompt_id: "p", outcome: "answered", option_id: "y" },
  ]);
  assert.deepEqual(
    state.requests.map(({ prompt_id }) => prompt_id),
    ["q"],
  );
  assert.equal(state.settled.label, "Allow");
});

test("a new snapshot keeps older pages only where it joins on to them", () => {
  const before = fromSnapshot(snapshot({ messages: rows(1, 2, 3) }));
  const joined = fromSnapshot(snapshot({ messages: rows(3, 4), has_older: true }), before);
  assert.deepEqual([ids(joined), joined.has_older], [[1, 2, 3, 4], false]);
  const apart = fromSnapshot(snapshot({ messages: rows(8, 9), has_older: true }), before);
  assert.deepEqual([ids(apart), apart.has_older], [[8, 9], true]);
});

test("paging back skips and repeats no row", () => {
  const tail = fromSnapshot(snapshot({ messages: rows(5), has_older: true, last_sequence: 5 }));
  const page = { messages: rows(1, 2, 3), has_older: false };
  const state = withOlder(play(tail, ["tool.complete", { row_id: 2 }]), 5, page);
  assert.deepEqual(ids(withOlder(state, 5, page)), [1, 2, 3, 5]);
});

test("a steered prompt is shown once, and does not become the turn's own", () => {
  const steering = ["session.info", { pending: [{ input_id: "b", status: "started", steering: true }] }];
  const sent = play(fromSnapshot(snapshot()), start, steering);
  assert.equal(waitingPrompts(sent).length, 1);
  const taken = play(sent, ["message.steer", { input: { text: "left", submission_id: "b" } }]);
  assert.deepEqual(waitingPrompts(taken), []);
  assert.equal(failedPrompt(play(taken, ["message.complete", { status: "error" }]).messages).text, "go");
});
