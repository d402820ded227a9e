import assert from "node:assert/strict";
import { test } from "node:test";
import { mutate } from "./mutate";
import { Refusal } from "./rpc";

test("a conflict is tried once more, with the desktop's own revision", async () => {
  const tried = [];
  const call = async (_, { expected_revision, expected_generation }) => {
    tried.push([expected_revision, expected_generation]);
    throw new Refusal("revision_conflict", "It changed.", { revision: 7, execution_generation: 3 });
  };
  const seen = { revision: 1, execution_generation: 2 };
  await assert.rejects(mutate(call, "h.s", seen, { operation: "delete", payload: {} }), /It changed/);
  assert.deepEqual(tried, [
    [1, 2],
    [7, 3],
  ]);
});
