import assert from "node:assert/strict";
import { test } from "node:test";
import { parseDiff } from "./diff";

test("changed lines that look like file headers are still changes", () => {
  const diff =
    "--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n select 1\n--- note\n+++ more\n--- a/r\n+++ b/r\n@@ -0,0 +1 @@\n+x\n";
  assert.equal(
    parseDiff(diff)
      .map(({ kind }) => kind)
      .join(" "),
    "file file hunk context removed added file file hunk added",
  );
});

test("a name that both headers give is shown once, and lines of a hunk are never merged", () => {
  const lines = parseDiff("--- /a\n+++ /a\n@@ -1 +1 @@\n--- x\n+++ x\n");
  assert.deepEqual(
    lines.map(({ text }) => text),
    ["/a", "@@ -1 +1 @@", "--- x", "+++ x"],
  );
});
