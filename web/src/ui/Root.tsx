import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { App } from "../app";
import { links, redirect } from "../lib/route";
import type { Saved } from "../lib/saved";
import type { Device } from "../relay/client";
import { Problem } from "../relay/http";
import { deviceKey } from "../relay/pairing";
import { AppContext } from "./context";
import { useRoute } from "./hooks";
import { Pairing } from "./pair/Pairing";
import { Shell } from "./Shell";

/** Chooses between pairing and the app itself. */
export function Root({ saved }: { saved: Saved }) {
  const route = useRoute();
  const [device, setDevice] = useState(() => saved.get<Device>(deviceKey));
  const [revoked, setRevoked] = useState(false);
  const [toast, setToast] = useState<string>();

  const app = useMemo(() => {
    const forget = () => {
      // A late refusal of an old credential must not wipe its successor.
      if (saved.get<Device>(deviceKey)?.device_id !== device?.device_id) return;
      saved.clear();
      setDevice(undefined);
      setRevoked(true);
    };
    return device && new App(saved, device, forget);
  }, [saved, device]);
  useLayoutEffect(() => app?.start(), [app]);

  // Another tab has paired, or has been revoked.
  useEffect(() => {
    const follow = ({ key }: StorageEvent) => {
      if (key === deviceKey || key === null) setDevice(saved.get<Device>(deviceKey));
    };
    window.addEventListener("storage", follow);
    return () => window.removeEventListener("storage", follow);
  }, [saved]);

  const code = route.screen === "pair" ? route.code : undefined;

  // A link opened by a paired browser is spent only if the relay no longer takes the old credential.
  useEffect(() => {
    if (!app || code === undefined) return;
    let current = true;
    const stay = () => {
      if (!current) return;
      redirect(links.home);
      setToast("This browser is already paired.");
    };
    app.client.get("/v1/me").then(stay, (error) => {
      if (current && error instanceof Problem && error.status === 401) setDevice(undefined);
      else stay();
    });
    return () => {
      current = false;
    };
  }, [app, code]);

  if (!app) return <Pairing saved={saved} linkCode={code} revoked={revoked} onPaired={setDevice} />;
  return (
    <AppContext.Provider value={app}>
      <Shell key={device?.device_id} route={route} />
      {toast && (
        <p class="toast" role="status" onAnimationEnd={() => setToast(undefined)}>
          {toast}
        </p>
      )}
    </AppContext.Provider>
  );
}
