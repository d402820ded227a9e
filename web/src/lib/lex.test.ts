import assert from "node:assert/strict";
import { test } from "node:test";
import { relex } from "./lex";

const blocks =
  "# Title\n\n- one\n\n- two\n\n  more\n\n```js\na\n\nb\n```\n| a | b |\n|-|-|\n| 1 | 2 |\n\nHeading\n---\n> quoted\nlazily\n\n";
const shape = (tokens) => tokens.map(({ type, raw }) => [type, raw]);

test("a long reply that streams reads as it would whole, and keeps its early blocks", () => {
  const start = `${"word ".repeat(2000)}\n\n${blocks}`;
  const text = start + blocks.repeat(2);
  let tokens = relex(start);
  const [first] = tokens;
  for (let end = start.length; end <= text.length; end++) tokens = relex(text.slice(0, end), tokens);
  assert.deepEqual(shape(tokens), shape(relex(text)));
  assert.equal(tokens[0], first);
});

test("a text that was replaced is lexed afresh", () => {
  const [before, after] = ["a", "b"].map((letter) => `${letter.repeat(9000)}\n\n${blocks}`);
  assert.deepEqual(shape(relex(after, relex(before))), shape(relex(after)));
});
