// The service worker lets the app open with no network. It keeps only the files of its own build.
// It also shows what is pushed.
import { onClick, onPush, onSubscriptionChange } from "./notifications";

declare const self: ServiceWorkerGlobalScope;
/** The paths of this build's files, and a hash of their content. Both are set by the build. */
declare const SHELL: string[];
declare const VERSION: string;

const cacheName = `shell-${VERSION}`;

/** With the tailnet down, a request hangs rather than fails. */
const patienceMs = 1500;

self.addEventListener("install", (event) => {
  event.waitUntil(install());
});

self.addEventListener("activate", (event) => {
  event.waitUntil(activate());
});

self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (event.request.method !== "GET" || origin !== self.location.origin || !SHELL.includes(pathname)) return;
  event.respondWith(respond(event.request, pathname));
});

self.addEventListener("push", (event) => {
  event.waitUntil(onPush(event));
});

self.addEventListener("notificationclick", (event) => {
  event.waitUntil(onClick(event));
});

self.addEventListener("pushsubscriptionchange", (event) => {
  event.waitUntil(onSubscriptionChange());
});

async function install() {
  const cache = await caches.open(cacheName);
  await cache.addAll(SHELL);
  // An installed app is rarely closed, so a worker that waited for that might wait for ever.
  await self.skipWaiting();
}

async function activate() {
  const old = (await caches.keys()).filter((name) => name.startsWith("shell-") && name !== cacheName);
  await Promise.all(old.map((name) => caches.delete(name)));
  await self.clients.claim();
}

/** Hashed assets never change. For the rest the network goes first, so that a reload gets the relay's version. */
async function respond(request: Request, path: string): Promise<Response> {
  const cached = await caches.match(path, { cacheName, ignoreVary: true });
  if (!cached) return fetch(request);
  if (path.startsWith("/assets/")) return cached;
  const fresh = await fetch(path, { signal: AbortSignal.timeout(patienceMs) }).catch(() => undefined);
  return fresh?.ok ? fresh : cached;
}
