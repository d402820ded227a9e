import assert from "node:assert/strict";
import { test } from "node:test";
import { settle } from "../testing/fakes";
import { emptyDirectory } from "./directory";
import { Feed } from "./feed";
import { Problem } from "./http";

test("a stream that goes silent is replaced, and the directory stays meanwhile", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const streams = [];
  const feed = new Feed({
    request: async (_, { signal }) =>
      new Response(
        new ReadableStream({
          start(stream) {
            streams.push(stream);
            signal.addEventListener("abort", () => stream.error(signal.reason));
          },
        }),
      ),
  });
  const send = (type, data) => streams.at(-1).enqueue(Buffer.from(`event: ${type}\ndata: ${JSON.stringify(data)}\n\n`));
  const pass = async (ms) => {
    await settle();
    t.mock.timers.tick(ms);
    await settle();
  };

  feed.resync();
  send("snapshot", emptyDirectory);
  await pass(20_000);
  send("ping", {});
  await pass(20_000);
  assert.equal(feed.link.value.up, true);

  await pass(5000);
  assert.equal(feed.link.value.up, false);
  assert.deepEqual(feed.directory.value, emptyDirectory);
  await pass(250);
  assert.equal(streams.length, 2);
  feed.stop();
});

test("a device that may not read the directory asks only once", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const request = t.mock.fn(() => Promise.reject(new Problem(403, "forbidden", "No.")));
  new Feed({ request }).resync();
  await settle();
  t.mock.timers.tick(60_000);
  assert.equal(request.mock.callCount(), 1);
});
