import assert from "node:assert/strict";
import { test } from "node:test";
import { applyChange, groupSessions, searchSessions, tellApart } from "./directory";

const on = (host_id: string) => ({ id: `${host_id}.x`, host_id });
const directory = {
  hosts: [{ id: "a" }, { id: "b" }],
  agents: [on("a"), on("b")],
  projects: [on("a"), on("b")],
  sessions: [on("a"), on("b")],
};

test("a removed desktop takes all that it shared", () => {
  assert.deepEqual(applyChange(directory, { type: "host.removed", data: { id: "a" } }), {
    hosts: [{ id: "b" }],
    agents: [on("b")],
    projects: [on("b")],
    sessions: [on("b")],
  });
});

test("a catalog replaces only its own desktop's", () => {
  const changed = applyChange(directory, { type: "catalog", data: { host_id: "a", agents: [], projects: [] } });
  assert.deepEqual(changed, { ...directory, agents: [on("b")], projects: [on("b")] });
});

test("an event of a later version changes nothing", () => {
  assert.equal(applyChange(directory, { type: "novelty", data: {} }), directory);
});

test("what needs a person comes first, in the order that it began to wait", () => {
  const sessions = ["waiting", "idle", "unknown", "running", "failed", "idle"].map((state, i) => ({
    id: `${i}`,
    state,
    last_active_at: `2026-01-0${i + 1}T00:00:00Z`,
  }));
  assert.deepEqual(
    groupSessions(sessions, new Set(["1", "3"])).map(
      (group) => `${group.title}: ${group.sessions.map(({ state }) => state)}`,
    ),
    ["Needs you: waiting,unknown", "Failed: failed", "Running: running", "Unread: idle", "Done: idle"],
  );
});

test("desktops of one name get as much of their ids as tells them apart", () => {
  const hosts = ["aaaaab", "aaaaac", "bbbbbb"].map((id) => ({ id, name: "box" }));
  assert.deepEqual(
    tellApart([...hosts, { id: "cccccc", name: "laptop" }]).map(({ name }) => name),
    ["box (aaaaab)", "box (aaaaac)", "box (bbbb)", "laptop"],
  );
});

test("a search wants every word, in any case and with any accents", () => {
  const sessions = [
    { id: "1", title: "Café menu", project: "shop", host_id: "a" },
    { id: "2", title: "Menu (draft)", project: "blog", host_id: "b" },
  ];
  const hosts = [{ id: "b", name: "Studio" }];
  const found = (query) => searchSessions({ sessions, hosts }, query).map(({ id }) => id);
  assert.deepEqual([" MENU ", "cafe shop", "studio (", "menu x", ""].map(found), [
    ["1", "2"],
    ["1"],
    ["2"],
    [],
    ["1", "2"],
  ]);
});
