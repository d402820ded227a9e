import { useEffect, useState } from "preact/hooks";
import { useHeldFor } from "../hooks";

const guardMs = 400;

/** False until a control has been in view long enough that a tap must be meant for it, and not for what it replaced. */
export function useArmed(): boolean {
  const [visible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = () => setVisible(!document.hidden);
    update();
    document.addEventListener("visibilitychange", update);
    return () => document.removeEventListener("visibilitychange", update);
  }, []);
  return useHeldFor(visible, guardMs);
}
