import assert from "node:assert/strict";
import { test } from "node:test";
import { applyChange, groupSessions, tellApart } from "./directory";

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

test("what needs a person comes first, then the latest", () => {
  const sessions = ["waiting", "idle", "unknown", "running", "failed"].map((state, i) => ({
    state,
    last_active_at: `2026-01-0${i + 1}T00:00:00Z`,
  }));
  assert.deepEqual(
    groupSessions(sessions).map((group) => `${group.title}: ${group.sessions.map(({ state }) => state)}`),
    ["Needs you: unknown,waiting", "Failed: failed", "Running: running", "Recent: idle"],
  );
});

test("desktops of one name get as much of their ids as tells them apart", () => {
  const hosts = ["aaaaab", "aaaaac", "bbbbbb"].map((id) => ({ id, name: "box" }));
  assert.deepEqual(
    tellApart([...hosts, { id: "cccccc", name: "laptop" }]).map(({ name }) => name),
    ["box (aaaaab)", "box (aaaaac)", "box (bbbb)", "laptop"],
  );
});
