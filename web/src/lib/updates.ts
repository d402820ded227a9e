import { onWake } from "./platform";

/** Installs the service worker, and moves to each new version of the app at a moment when nobody is looking. */
export async function keepUpToDate(): Promise<void> {
  // Absent on plain HTTP, where the app works all the same.
  const workers: ServiceWorkerContainer | undefined = navigator.serviceWorker;
  if (!workers) return;

  let controlled = workers.controller !== null;
  let outdated = false;
  workers.addEventListener("controllerchange", () => {
    outdated = controlled;
    controlled = true;
  });
  // Drafts and the outbox are saved as they change, so a reload loses nothing.
  document.addEventListener("visibilitychange", () => {
    if (outdated && document.hidden) location.reload();
  });

  // Registering and updating fail when offline, and are tried again at the next start or wake.
  const registration = await workers.register("/sw.js").catch(() => undefined);
  onWake(() => registration?.update().catch(() => undefined));
}
