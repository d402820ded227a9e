import assert from "node:assert/strict";
import { test } from "node:test";
import { destination } from "./message";

test("a message leads to a screen or a web page, and nowhere else", () => {
  const own = "https://gate.test";
  assert.equal(destination("/#/open/chores", own), "#/open/chores");
  assert.equal(destination(`${own}/#/settings`, own), "#/settings");
  assert.equal(destination("https://gate.test:8443/x", own), "https://gate.test:8443/x");
  for (const url of [
    undefined,
    "",
    "javascript:alert(1)",
    "data:text/html,x",
    `blob:${own}/x#/`,
    `${own}/#pair=AAAA`,
    "http://",
  ]) {
    assert.equal(destination(url, own), undefined, url);
  }
});
