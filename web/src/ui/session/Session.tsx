import { useLayoutEffect, useMemo } from "preact/hooks";
import { onWake } from "../../lib/platform";
import { links } from "../../lib/route";
import { hostOf } from "../../relay/directory";
import type { LiveSession } from "../../session/live";
import { isRefusal } from "../../session/rpc";
import { Bar } from "../Bar";
import { Composer } from "../Composer";
import { Awaiting, TroubleNotice, useTrouble } from "../Connection";
import { useApp, useDirectory } from "../context";
import { Empty } from "../Empty";
import { Failure } from "../Failure";
import { useAction, useSaved, useStore } from "../hooks";
import { ApprovalCard, Receipt } from "./Approval";
import { CutOff } from "./CutOff";
import { Progress } from "./Progress";
import { OutboxPrompt, QueuedPrompt } from "./Prompts";
import { Scroller } from "./Scroller";
import { Transcript } from "./Transcript";

export function Session({ id }: { id: string }) {
  const { saved, outbox } = useApp();
  const session = useLiveSession(id);
  const state = useStore(session.state);
  const link = useStore(session.link);
  const unconfirmed = useStore(outbox.entries).filter((entry) => entry.session === id);
  const [draft = "", setDraft] = useSaved<string>(saved, `draft:${id}`);
  const sending = useAction();
  const stopping = useAction();

  const directory = useDirectory();
  const card = directory?.sessions.find((card) => card.id === id);
  const host = directory?.hosts.find((host) => host.id === hostOf(id));
  const trouble = useTrouble(host, link.up);
  const { title, project, agent = "the agent" } = { ...card, ...state };
  const gone = link.refusal?.message ?? (directory && !host ? "Its desktop does not belong to this relay." : undefined);

  const send = () =>
    sending.run(() => {
      outbox.add(id, draft.trim());
      setDraft(undefined);
    });
  const stop = (execution_generation: number) =>
    stopping.run(() =>
      session.call("session.interrupt", { session_id: id, execution_generation }).catch((error) => {
        // The turn ended by itself, which is as good.
        if (!isRefusal(error, "stale_generation")) throw error;
      }),
    );

  const approval = state?.approvals[0];
  const cutOff = state?.pending.find(({ status }) => status === "unknown");
  const place = [project, (state ?? card)?.agent, host?.name].filter(Boolean).join(" · ");
  return (
    <>
      <Bar title={title || (state || card ? "Untitled session" : "Session")} subtitle={place} />
      {state && !gone && <TroubleNotice trouble={trouble} />}
      <Scroller sent={unconfirmed.at(-1)?.id}>
        {gone ? (
          <Gone reason={gone} />
        ) : state ? (
          <Transcript session={session} state={state} />
        ) : (
          <Awaiting trouble={trouble} />
        )}
        {state && !gone && <Progress session={session} state={state} idle={unconfirmed.length === 0} />}
        {state?.pending
          .filter(({ status }) => status === "queued")
          .map((prompt) => (
            <QueuedPrompt key={prompt.input_id} session={session} prompt={prompt} />
          ))}
        {unconfirmed.map((entry) => (
          <OutboxPrompt
            key={entry.id}
            entry={entry}
            onEdit={gone ? undefined : () => setDraft([draft, entry.text].filter(Boolean).join("\n\n"))}
          />
        ))}
      </Scroller>
      {!gone && (
        <div class="dock column">
          {approval && (
            <ApprovalCard
              key={approval.prompt_id}
              session={session}
              approval={approval}
              others={state.approvals.length - 1}
              desktop={host?.name}
              folder={state.cwd}
            />
          )}
          {!approval && state?.settled && <Receipt key={state.settled.prompt_id} settled={state.settled} />}
          {cutOff && <CutOff key={cutOff.admission_id} session={session} prompt={cutOff} />}
          <Failure message={sending.error ?? (state?.running ? stopping.error : undefined)} />
          <Composer
            text={draft}
            placeholder={`Message ${agent}`}
            busy={stopping.busy && draft.trim() === ""}
            onInput={(text) => setDraft(text || undefined)}
            onSend={send}
            onStop={state?.running ? () => stop(state.execution_generation) : undefined}
          />
        </div>
      )}
    </>
  );
}

function useLiveSession(id: string): LiveSession {
  const app = useApp();
  const session = useMemo(() => app.session(id), [app, id]);
  useLayoutEffect(() => {
    session.resync();
    const stops = [onWake(() => session.resync()), app.onReachable(() => session.hurry()), () => session.stop()];
    return () => {
      for (const stop of stops) stop();
    };
  }, [app, session]);
  return session;
}

function Gone({ reason }: { reason: string }) {
  return (
    <Empty icon="alert" title="This session is not available">
      <p>{reason}</p>
      <a class="button" href={links.home}>
        Show all sessions
      </a>
    </Empty>
  );
}
