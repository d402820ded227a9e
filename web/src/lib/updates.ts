import { onWake } from "./platform";

/**
 * Installs the service worker, and moves to each new version of the app at a moment when nobody is looking,
 * until the returned function is called.
 */
export function keepUpToDate(): () => void {
  // Absent on plain HTTP, where the app works all the same.
  const workers: ServiceWorkerContainer | undefined = navigator.serviceWorker;
  if (!workers) return () => {};

  let controlled = workers.controller !== null;
  let outdated = false;
  const listening = new AbortController();
  const noteVersion = () => {
    outdated = controlled;
    controlled = true;
    reloadUnseen();
  };
  // Drafts and the outbox are saved as they change, so a reload loses nothing of theirs.
  const reloadUnseen = () => {
    if (outdated && document.hidden && !inTheMiddle()) location.reload();
  };
  workers.addEventListener("controllerchange", noteVersion, { signal: listening.signal });
  document.addEventListener("visibilitychange", reloadUnseen, { signal: listening.signal });

  // Registering and updating fail when offline, and are tried again at the next start or wake.
  const registration = workers.register("/sw.js").catch(() => undefined);
  const stopUpdating = onWake(async () => (await registration)?.update().catch(() => undefined));
  return () => {
    listening.abort();
    stopUpdating();
  };
}

/** Whether the page holds something that is not saved: a sheet, a form, or a file picker that has hidden the app. */
function inTheMiddle(): boolean {
  return document.querySelector("dialog[open], form") !== null || document.activeElement instanceof HTMLInputElement;
}
