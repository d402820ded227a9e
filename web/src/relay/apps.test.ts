import assert from "node:assert/strict";
import { test } from "node:test";
import { isBouncing } from "./apps";

test("an app that keeps sending the browser back is stopped, and can then be tried again", () => {
  const values = new Map();
  const saved = { get: (key) => values.get(key), set: (key, value) => values.set(key, value) };
  const bounces = (times) => times.map((at) => isBouncing(saved, "shop", at));
  assert.deepEqual(bounces([0, 20_000, 40_000, 60_000]), [false, false, false, false]);
  assert.deepEqual(bounces([60_100, 60_200, 60_300, 60_400]), [false, false, true, false]);
});
