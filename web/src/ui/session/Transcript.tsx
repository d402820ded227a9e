import { useContext, useMemo } from "preact/hooks";
import type { LiveSession } from "../../session/live";
import type { SessionState } from "../../session/state";
import { startsTurn } from "../../session/transcript";
import type { Message } from "../../session/wire";
import { AccessContext } from "../context";
import { Failure } from "../Failure";
import { useAction } from "../hooks";
import { Icon, Spinner } from "../Icon";
import { Markdown } from "../text/Markdown";
import { Prose } from "../text/Prose";
import { Bubble } from "./Bubble";
import { ToolCall } from "./ToolCall";

export function Transcript({ session, state }: { session: LiveSession; state: SessionState }) {
  const older = useAction();
  const turnStart = state.messages.findLastIndex(startsTurn);
  return (
    <>
      {state.has_older && (
        <div class="older">
          <button
            type="button"
            class="button quiet"
            disabled={older.busy}
            onClick={() => older.run(() => session.loadOlder())}
          >
            {older.busy && <Spinner />}
            Show earlier messages
          </button>
          <Failure message={older.error} />
        </div>
      )}
      {state.messages.map((row, i) => (
        <Row key={row.row_id} session={session} row={row} live={state.running && i >= turnStart} />
      ))}
    </>
  );
}

/** `live` marks the rows of the running turn. An unchanged row costs nothing to render again. */
function Row({ session, row, live }: { session: LiveSession; row: Message; live: boolean }) {
  return useMemo(
    () => <div class={`row row-${row.display_kind ?? row.role}`}>{content(session, row, live)}</div>,
    [session, row, live],
  );
}

function content(
  session: LiveSession,
  { row_id, role, display_kind, text, attachments, tool, sender }: Message,
  live: boolean,
) {
  if (tool) return <ToolCall session={session} row={row_id} tool={tool} live={live} />;
  if (role === "user") {
    return (
      <Bubble text={text} photos={attachments}>
        <Sender name={sender} />
        {display_kind === "steer" && <Icon name="steer" />}
        {display_kind === "steer" ? "Steered into the turn" : live && "Running"}
      </Bubble>
    );
  }
  switch (display_kind) {
    case "reasoning":
      return (
        <details>
          <summary class="step">
            <Icon name="spark" />
            Reasoning
            <Icon name="chevron" />
          </summary>
          <Markdown text={text} />
        </details>
      );
    case "failed":
      return (
        <div class="callout">
          <strong>The turn failed</strong>
          <Prose text={text} />
        </div>
      );
    case "interrupted":
      return <p class="aside">Stopped</p>;
    default:
      return role === "assistant" ? <Markdown text={text} /> : <p class="aside">{text}</p>;
  }
}

/** Whoever answers an approval should know when the prompt behind it was somebody else's. */
function Sender({ name }: { name?: string }) {
  const me = useContext(AccessContext)?.me.value;
  return me && name && name !== me.name ? <bdi class="sender">{name}</bdi> : null;
}
