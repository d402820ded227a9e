import assert from "node:assert/strict";
import { test } from "node:test";
import { problem } from "../testing/fakes";
import { Client, deviceLogin } from "./client";

const login = deviceLogin({ device_id: "d", secret: "s" });

test("requests share a token, and an expired one is replaced", async (t) => {
  let bought = 0;
  let valid = "Bearer 1";
  t.mock.method(globalThis, "fetch", async (path, { headers }) => {
    if (path === "/v1/token") return Response.json({ token: `${++bought}` });
    return headers.get("Authorization") === valid ? Response.json("ok") : problem(401, "token_expired");
  });
  const client = new Client(login, assert.fail);
  await Promise.all([client.get("/v1/me"), client.get("/v1/me")]);
  assert.equal(bought, 1);
  valid = "Bearer 2";
  assert.equal(await client.get("/v1/me"), "ok");
});

test("only `revoked` makes a device forget", async (t) => {
  for (const code of ["revoked", "unauthenticated", "wrong_node", "rate_limited", "internal"]) {
    t.mock.method(globalThis, "fetch", async () => problem(401, code));
    const forget = t.mock.fn();
    await assert.rejects(new Client(login, forget).get("/v1/me"), { code });
    assert.equal(forget.mock.callCount(), code === "revoked" ? 1 : 0, code);
  }
});

test("an unknown token ends nothing while the secret still buys another", async (t) => {
  let bought = 0;
  t.mock.method(globalThis, "fetch", async (path) => {
    if (path === login.path) return Response.json({ token: `${++bought}` });
    return bought === 1 ? problem(401, "unauthenticated") : Response.json("ok");
  });
  assert.equal(await new Client({ ...login, endedBy: ["unauthenticated"] }, assert.fail).get("/v1/me"), "ok");
});
