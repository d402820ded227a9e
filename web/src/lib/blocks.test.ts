import assert from "node:assert/strict";
import { test } from "node:test";
import { blocks } from "./blocks";

test("text is cut after a line, or else between characters", () => {
  assert.deepEqual(blocks("a\nbc\nde", 4), ["a\n", "bc\n", "de"]);
  assert.deepEqual(blocks("abc😀d", 4), ["abc", "😀d"]);
  assert.deepEqual(blocks("", 4), []);
});
