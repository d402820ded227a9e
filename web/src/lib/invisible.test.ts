import assert from "node:assert/strict";
import { test } from "node:test";
import { reveal } from "./invisible";

const shown = (text: string) =>
  reveal(text)
    .map((piece) => (piece.escaped ? `<${piece.text}>` : piece.text))
    .join("");

test("characters that hide or reorder a command are spelt out", () => {
  assert.equal(shown("ls \u202etxt.sh\u2066"), "ls <U+202E>txt.sh<U+2066>");
  assert.equal(shown("rm x\rls\x1b[2K"), "rm x<U+000D>ls<U+001B>[2K");
  assert.equal(shown("a\u200b\u00a0\u3164\u{e0041}"), "a<U+200B><U+00A0><U+3164><U+E0041>");
});

test("ordinary text in any script is left alone", () => {
  const text = "echo 'שלום 你好 🎉'\n\tdone";
  assert.deepEqual(reveal(text), [{ text, escaped: false }]);
});
