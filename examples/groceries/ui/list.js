// The list as this device knows it: the last one from the desktop, with this device's changes on top.
//
// A change waits in `unsent` only until the relay has it. From there the relay
// holds it for the desktop, and `held` remembers it so that it stays on screen.

const storageKey = "groceries";
const patience = 15_000;
// How long a held change may be missing from the desktop's list while it is delivered.
const deliveryTime = 20_000;

const state = { items: [], usual: [], me: "", unsent: [], held: [], ...JSON.parse(localStorage.getItem(storageKey)) };
let away = false;
let reachableSince = 0;
let work = Promise.resolve();

export const events = new EventTarget();

function changed() {
  localStorage.setItem(storageKey, JSON.stringify(state));
  events.dispatchEvent(new Event("change"));
}

function apply(items, { method, body }) {
  if (method === "DELETE") return items.filter((item) => !body.ids.includes(item.id));
  if (method === "PATCH") return items.map((item) => (item.id === body.id ? { ...item, done: body.done } : item));
  return items.some((item) => item.id === body.id) ? items : [...items, { ...body, person: state.me, done: false }];
}

export function view() {
  const waiting = [...state.held, ...state.unsent];
  return { items: waiting.reduce(apply, state.items), usual: state.usual, me: state.me, away, waiting: waiting.length };
}

/** Returns the status and JSON of a call. The status is 0 if the relay could not be reached. */
export async function call(method, path, body, key) {
  const headers = { "Content-Type": "application/json", ...(key && { "Idempotency-Key": key }) };
  try {
    const response = await fetch(path, { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(patience) });
    return { status: response.status, json: await response.json() };
  } catch {
    return { status: 0 };
  }
}

async function sendChanges() {
  while (state.unsent.length > 0) {
    const change = state.unsent[0];
    const { status, json } = await call(change.method, "/api/items", change.body, change.key);
    // Calls run in order, so an answer from the desktop comes after all that was held.
    if (status === 200) Object.assign(state, json, { held: [] });
    else if (status === 202) state.held.push(change);
    else if (status !== 400) return;
    state.unsent.shift();
    changed();
  }
}

async function fetchList() {
  const { status, json } = await call("GET", "/api/items");
  away = status !== 200;
  reachableSince = away ? 0 : reachableSince || Date.now();
  if (!away) {
    const delivered = JSON.stringify(state.held.reduce(apply, json.items)) === JSON.stringify(json.items);
    Object.assign(state, json);
    if (delivered || Date.now() - reachableSince > deliveryTime) state.held = [];
  }
  changed();
}

/** Sends what is waiting and fetches the list, after any such round that is under way. */
export function sync() {
  work = work.then(sendChanges).then(fetchList).catch(console.error);
  return work;
}

// crypto.randomUUID is missing where the page is not served over HTTPS.
const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

function change(method, body) {
  state.unsent.push({ method, body, key: newId() });
  changed();
  sync();
}

export const add = (name) => change("POST", { id: newId(), name });
export const tick = (id, done) => change("PATCH", { id, done });
export const remove = (ids) => change("DELETE", { ids });
