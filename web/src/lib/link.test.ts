import assert from "node:assert/strict";
import { test } from "node:test";
import { safeLink } from "./link";

const own = "https://relay.test";

test("links to the web and to mail are kept", () => {
  for (const href of ["https://example.test/a?b#c", "mailto:me@example.test"]) assert.equal(safeLink(href, own), href);
});

test("links that could run code, or act on the app, are dropped", () => {
  const hrefs = [
    "javascript:x()",
    " JaVa\nScRiPt:x()",
    "data:text/html,x",
    "file:///a",
    "//a.test",
    "#pair=X",
    `${own}/#pair=X`,
  ];
  for (const href of hrefs) assert.equal(safeLink(href, own), undefined, href);
});
