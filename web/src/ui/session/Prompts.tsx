import type { ComponentChildren } from "preact";
import { isTouch } from "../../lib/platform";
import type { LiveSession } from "../../session/live";
import type { Entry } from "../../session/outbox";
import type { PendingPrompt } from "../../session/wire";
import { useApp } from "../context";
import { Failure } from "../Failure";
import { useAction, useHeldFor } from "../hooks";
import { Icon } from "../Icon";

/** A prompt, and under it where it is. */
export function Bubble({ text, children }: { text: string; children?: ComponentChildren }) {
  return (
    <div class="prompt">
      <p class="bubble" dir="auto">
        {text}
      </p>
      <div class="whereabouts">{children}</div>
    </div>
  );
}

interface QueuedProps {
  session: LiveSession;
  prompt: PendingPrompt;
  cancellable: boolean;
}

/** A prompt that the desktop has, and the agent does not yet. */
export function QueuedPrompt({ session, prompt, cancellable }: QueuedProps) {
  const action = useAction();
  const cancel = () => session.call("prompt.cancel", { session_id: session.id, admission_id: prompt.admission_id });
  return (
    <div class="row row-user unstarted">
      <Bubble text={prompt.text_truncated ? `${prompt.text}…` : prompt.text}>
        <Icon name="clock" />
        Queued
        {cancellable && (
          <button type="button" disabled={action.busy} onClick={() => action.run(cancel)}>
            Cancel
          </button>
        )}
      </Bubble>
      <Failure message={action.error} />
    </div>
  );
}

/** A prompt that the session does not show yet. `onEdit` takes a refused one back into the composer. */
export function OutboxPrompt({ entry, onEdit }: { entry: Entry; onEdit?(): void }) {
  const { outbox } = useApp();
  const slow = useHeldFor(true, 1000);
  const edit = () => {
    onEdit?.();
    outbox.remove(entry.id);
  };
  return (
    <div class="row row-user unstarted">
      {entry.refusal === undefined ? (
        <Bubble text={entry.text}>
          <Icon name={entry.accepted ? "check" : "phone"} />
          {entry.accepted ? "Delivered" : `On this ${isTouch() ? "phone" : "device"}`}
          {!entry.accepted && slow && " · sends when it can"}
        </Bubble>
      ) : (
        <Bubble text={entry.text}>
          Not sent
          {onEdit && (
            <button type="button" onClick={edit}>
              Edit
            </button>
          )}
          <button type="button" onClick={() => outbox.remove(entry.id)}>
            Discard
          </button>
        </Bubble>
      )}
      <Failure message={entry.refusal ?? entry.delay} />
    </div>
  );
}
