import assert from "node:assert/strict";
import { test } from "node:test";
import { links, parseRoute } from "./route";

test("links lead to their screens", () => {
  assert.deepEqual(parseRoute(links.session("h1.s-2")), { screen: "session", id: "h1.s-2" });
  assert.deepEqual(parseRoute("#pair=7K2M-Q9XD-4HTB&relay=a.test"), { screen: "pair", code: "7K2M-Q9XD-4HTB" });
  assert.deepEqual(parseRoute("#guest=a-b_c&relay=a.test"), { screen: "guest", secret: "a-b_c" });
  assert.deepEqual(parseRoute(links.guest), { screen: "guest" });
});

test("no fragment can steer a request to another path", () => {
  for (const id of ["../pair.x", "..", "//a.test", "a%2F..%2Fb.c", "a?b.c", "nodot"]) {
    assert.deepEqual(parseRoute(links.session(id)), { screen: "home" }, id);
  }
});
