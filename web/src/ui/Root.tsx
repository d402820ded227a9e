import { useMemo } from "preact/hooks";
import { openSaved } from "../lib/saved";
import { DeviceRoot } from "./DeviceRoot";
import { Empty } from "./Empty";
import { GuestRoot } from "./guest/GuestRoot";
import { useRoute } from "./hooks";

/** A tab is a device or a guest. Each has storage of its own, and is never handed the other's. */
export function Root() {
  const route = useRoute();
  const storage = route.screen === "guest" ? "sessionStorage" : "localStorage";
  const saved = useMemo(() => openSaved(storage), [storage]);
  if (!saved) {
    return (
      <Empty icon="alert" title="This browser blocks site data">
        <p>Tailgate keeps your access there. Allow site data for this address, then reload.</p>
      </Empty>
    );
  }
  return route.screen === "guest" ? (
    <GuestRoot saved={saved} secret={route.secret} />
  ) : (
    <DeviceRoot saved={saved} route={route} />
  );
}
