import assert from "node:assert/strict";
import { test } from "node:test";
import { memory, problem } from "../testing/fakes";
import { Visit } from "./visit";

test("only a refusal that is for good ends a visit", async (t) => {
  const stages = { revoked: "ended", link_expired: "ended", wrong_password: "outside", rate_limited: "outside" };
  for (const [code, at] of Object.entries(stages)) {
    t.mock.method(globalThis, "fetch", async () => problem(401, code));
    const visit = new Visit(memory());
    visit.open("s");
    await assert.rejects(visit.enter({ secret: "s" }), { code });
    assert.equal(visit.stage.value.at, at, code);
  }
});

test("a late answer about one link does not touch the next", async (t) => {
  for (const answer of [problem(401, "revoked"), Response.json({ session_id: "h.s" })]) {
    t.mock.method(globalThis, "fetch", async () => answer);
    const visit = new Visit(memory());
    visit.open("first");
    const entering = visit.enter({ secret: "first" });
    visit.open("second");
    await Promise.allSettled([entering]);
    assert.deepEqual(visit.stage.value, { at: "outside", pass: { secret: "second" } });
  }
});
