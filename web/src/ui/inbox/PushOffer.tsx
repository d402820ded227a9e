import { obstacle } from "../../inbox/push";
import { links } from "../../lib/route";
import { useApp } from "../context";
import { Failure } from "../Failure";
import { useAction, useSaved, useStore } from "../hooks";
import { Icon, Spinner } from "../Icon";
import { useInbox } from "./context";

/** Offers notifications until it is told no, and a repair whenever they have stopped. */
export function PushOffer() {
  const { push } = useInbox();
  const status = useStore(push.status);
  const [declined, setDeclined] = useSaved<boolean>(useApp().saved, offerDeclinedKey);
  const { busy, error, run } = useAction();
  const failing = status.state === "on" && status.last?.ok === false;
  const broken = status.state === "broken";
  const offered = status.state === "off" && !declined && [undefined, "install"].includes(obstacle());
  if (!offered && !broken && !failing) return null;
  return (
    <aside class="offer" data-broken={!offered} aria-label="Notifications">
      <Icon name="bell" />
      <div>
        {offered && "Get a notification when something needs you."}
        {broken && "Notifications have stopped."}
        {failing && "The last notification did not get through."}
        <Failure message={error} />
      </div>
      {obstacle() || failing ? (
        <a class="button quiet" href={links.settings}>
          {offered ? "See how" : "See why"}
        </a>
      ) : (
        <button type="button" class="button quiet" disabled={busy} onClick={() => run(() => push.turnOn())}>
          {busy && <Spinner />}
          {broken ? "Repair" : "Turn on"}
        </button>
      )}
      {offered && (
        <button type="button" class="icon-button" aria-label="Not now" onClick={() => setDeclined(true)}>
          <Icon name="close" />
        </button>
      )}
    </aside>
  );
}

export const offerDeclinedKey = "push:declined";
