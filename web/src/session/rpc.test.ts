import assert from "node:assert/strict";
import { test } from "node:test";
import { FakeSocket, settle } from "../testing/fakes";
import { RpcSocket } from "./rpc";

function connect(t) {
  t.mock.timers.enable({ apis: ["setTimeout", "setInterval"] });
  const socket = new FakeSocket();
  const rpc = new RpcSocket(socket, () => {});
  socket.onopen();
  return { socket, rpc };
}

test("answers find their calls in any order", async (t) => {
  const { socket, rpc } = connect(t);
  const [first, second] = [rpc.call("session.resume", {}), rpc.call("gateway.ping", {})];
  socket.receive({ id: 2, result: "pong" });
  socket.receive({ id: 1, error: { message: "not_found", data: { reason: "not_found", detail: "No such session." } } });
  await assert.rejects(first, { reason: "not_found", message: "No such session." });
  assert.equal(await second, "pong");
});

test("an unanswered ping ends the connection and its calls", async (t) => {
  const { socket, rpc } = connect(t);
  t.mock.timers.tick(15_000);
  await settle();
  assert.equal(socket.sent[0].method, "gateway.ping");
  t.mock.timers.tick(10_000);
  assert.equal(socket.closed, true);
  await rpc.closed;
  await assert.rejects(rpc.call("gateway.ping", {}), /closed/);
});
