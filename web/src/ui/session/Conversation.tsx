import type { ComponentChildren } from "preact";
import { randomId } from "../../lib/id";
import { isRefusal } from "../../session/rpc";
import { Composer } from "../Composer";
import { Awaiting, TroubleNotice } from "../Connection";
import { useApp } from "../context";
import { Failure } from "../Failure";
import { useAction, useSaved, useStore } from "../hooks";
import { Progress } from "./Progress";
import { OutboxPrompt, QueuedPrompt } from "./Prompts";
import { Scroller } from "./Scroller";
import { Transcript } from "./Transcript";
import type { OpenSession } from "./useLiveSession";

interface Props {
  open: OpenSession;
  /** Takes the place of the transcript and the dock. */
  gone?: ComponentChildren;
  readOnly?: boolean;
  awaitingOwner?: boolean;
  /** Starts the id of each prompt sent from here. Only prompts that have it can be cancelled. */
  mark?: string;
  /** Docked above the composer. */
  children?: ComponentChildren;
}

/** A session's transcript and composer, for a device or a guest. */
export function Conversation({ open, gone, readOnly, awaitingOwner, mark = "", children }: Props) {
  const { session, trouble, agent = "the agent" } = open;
  const { id } = session;
  const state = gone ? undefined : open.state;
  const { saved, outbox } = useApp();
  const unconfirmed = useStore(outbox.entries).filter((entry) => entry.session === id);
  const [draft = "", setDraft] = useSaved<string>(saved, `draft:${id}`);
  const sending = useAction();
  const stopping = useAction();

  const submit = (text: string) => outbox.add(id, text, mark + randomId());
  const send = () =>
    sending.run(() => {
      submit(draft.trim());
      setDraft(undefined);
    });
  const stop = (execution_generation: number) =>
    stopping.run(() =>
      session.call("session.interrupt", { session_id: id, execution_generation }).catch((error) => {
        // The turn ended by itself, which is as good.
        if (!isRefusal(error, "stale_generation")) throw error;
      }),
    );

  return (
    <>
      {state && <TroubleNotice trouble={trouble} />}
      <Scroller sent={unconfirmed.at(-1)?.id}>
        {gone || (state ? <Transcript session={session} state={state} /> : <Awaiting trouble={trouble} />)}
        {state && (
          <Progress
            state={state}
            idle={unconfirmed.length === 0}
            awaitingOwner={awaitingOwner}
            onSend={readOnly ? undefined : submit}
          />
        )}
        {state?.pending
          .filter(({ status }) => status === "queued")
          .map((prompt) => (
            <QueuedPrompt
              key={prompt.input_id}
              session={session}
              prompt={prompt}
              cancellable={prompt.input_id.startsWith(mark)}
            />
          ))}
        {unconfirmed.map((entry) => (
          <OutboxPrompt
            key={entry.id}
            entry={entry}
            onEdit={gone || readOnly ? undefined : () => setDraft([draft, entry.text].filter(Boolean).join("\n\n"))}
          />
        ))}
      </Scroller>
      {!gone && (
        <div class="dock column">
          {children}
          <Failure message={sending.error ?? (state?.running ? stopping.error : undefined)} />
          {!readOnly && (
            <Composer
              text={draft}
              placeholder={`Message ${agent}`}
              busy={stopping.busy && draft.trim() === ""}
              onInput={(text) => setDraft(text || undefined)}
              onSend={send}
              onStop={state?.running ? () => stop(state.execution_generation) : undefined}
            />
          )}
        </div>
      )}
    </>
  );
}
