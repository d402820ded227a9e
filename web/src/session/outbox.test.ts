import assert from "node:assert/strict";
import { test } from "node:test";
import { memory, settle } from "../testing/fakes";
import { Outbox } from "./outbox";
import { Refusal } from "./rpc";

/** An outbox whose desktop fails each prompt as `failure` says. */
function open(t, saved, failure = (_) => undefined, device = "d") {
  const sent = [];
  const outbox = new Outbox(saved, device, async (entry) => {
    sent.push(entry);
    if (failure(entry)) throw failure(entry);
    return { status: "queued" };
  });
  t.after(() => outbox.stop());
  return { outbox, sent, texts: () => sent.map(({ text }) => text) };
}

const offline = () => new TypeError("network");

test("prompts outlive the page, and go in order under the same ids", async (t) => {
  const saved = memory();
  const first = open(t, saved, offline);
  for (const text of ["one", "two", "three"]) first.outbox.add("h.s", text);
  await settle();
  first.outbox.stop();
  assert.deepEqual(first.texts(), ["one"]);

  const second = open(t, saved);
  second.outbox.flush();
  await settle();
  assert.deepEqual(second.texts(), ["one", "two", "three"]);
  assert.equal(second.sent[0].id, first.sent[0].id);
  assert.deepEqual(open(t, saved).outbox.entries.value, []);
});

test("a full queue delays its own session alone, and is tried again", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const { outbox, texts } = open(
    t,
    memory(),
    ({ session }) => session === "h.full" && new Refusal("queue_full", "Full."),
  );
  outbox.add("h.full", "stuck");
  outbox.add("h.free", "free");
  await settle();
  t.mock.timers.tick(250);
  await settle();
  assert.deepEqual(texts(), ["stuck", "free", "stuck"]);
  assert.equal(outbox.of("h.full")[0].delay, "Full.");
});

test("a refused prompt is kept with its reason, and holds up no other", async (t) => {
  const saved = memory();
  const { outbox, texts } = open(t, saved, ({ text }) => text === "bad" && new Refusal("permission_denied", "No."));
  outbox.add("h.s", "bad");
  outbox.add("h.s", "good");
  await settle();
  assert.deepEqual(texts(), ["bad", "good"]);
  assert.deepEqual(
    open(t, saved).outbox.entries.value.map(({ text, refusal }) => [text, refusal]),
    [["bad", "No."]],
  );
});

test("a prompt is never resent under another credential, where it could run twice", async (t) => {
  const saved = memory();
  open(t, saved, offline).outbox.add("h.s", "one");
  const { outbox, sent } = open(t, saved, undefined, "paired again");
  outbox.flush();
  await settle();
  assert.deepEqual(sent, []);
  assert.match(outbox.entries.value[0].refusal, /earlier pairing/);
});

test("a prompt that cannot be saved is handed back unsent", (t) => {
  const { outbox, sent } = open(t, memory(0));
  assert.throws(() => outbox.add("h.s", "one"), /no room/);
  assert.deepEqual(sent, []);
});
