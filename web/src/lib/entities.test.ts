import assert from "node:assert/strict";
import { test } from "node:test";
import { decodeEntities } from "./entities";

test("references are decoded once, and unknown ones are kept", () => {
  assert.equal(decodeEntities("&lt;&#65;&#x42;&amp;lt; &constructor; &#9999999;"), "<AB&lt; &constructor; &#9999999;");
});
