import assert from "node:assert/strict";
import { test } from "node:test";
import { deviceName, isIOS } from "./platform";

const mac = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) Version/18.0 Safari/605.1.15";

test("an iPad is told from a Mac by its touch screen", () => {
  assert.equal(isIOS({ userAgent: mac, maxTouchPoints: 5 }), true);
  assert.equal(isIOS({ userAgent: mac, maxTouchPoints: 0 }), false);
});

test("a browser and the installed app get different names", () => {
  const agent = {
    userAgent: "Mozilla/5.0 (Linux; Android 10; K) Chrome/140.0 Mobile Safari/537.36",
    maxTouchPoints: 5,
  };
  assert.equal(deviceName(agent, false), "Chrome on Android phone");
  assert.equal(deviceName(agent, true), "Android phone");
});
