import assert from "node:assert/strict";
import { test } from "node:test";
import { memory, problem } from "../testing/fakes";
import { deviceKey, formatCode, isWholeCode, pair, unfinishedCode } from "./pairing";

const code = "7K2M-Q9XD-4HTB";

test("a code is read in any case, with any spacing, or from a link", () => {
  for (const input of ["7k2mq9xd4htb", " 7K2M q9xd–4HTB\n", `https://relay.test/#pair=${code}`])
    assert.equal(formatCode(input), code);
});

test("a code is whole at 12 characters, and a recovery code at 28", () => {
  const whole = [11, 12, 13, 27, 28].filter((length) => isWholeCode(formatCode("a".repeat(length))));
  assert.deepEqual(whole, [12, 28]);
});

test("after a lost answer, every try repeats the request id", async (t) => {
  const saved = memory();
  const device = { device_id: "d", secret: "s" };
  const ids = [];
  t.mock.method(globalThis, "setTimeout", (callback) => callback());
  t.mock.method(globalThis, "fetch", async (_, { body }) => {
    if (ids.push(JSON.parse(body).request_id) <= 3) throw new TypeError("network");
    return Response.json(device);
  });
  await assert.rejects(pair(saved, code, "phone"), TypeError);
  assert.equal(unfinishedCode(saved), code);

  await pair(saved, code, "phone");
  assert.equal(new Set(ids).size, 1);
  assert.deepEqual(saved.get(deviceKey), device);
  assert.equal(unfinishedCode(saved), undefined);
});

test("a refused code is not tried again", async (t) => {
  const saved = memory();
  const fetch = t.mock.method(globalThis, "fetch", async () => problem(401, "code_expired"));
  await assert.rejects(pair(saved, code, "phone"), { message: "Refused: code_expired." });
  assert.equal(fetch.mock.callCount(), 1);
  assert.equal(unfinishedCode(saved), undefined);
});
