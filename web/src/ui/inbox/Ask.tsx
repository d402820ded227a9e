import { useEffect, useMemo, useState } from "preact/hooks";
import { outcomeOf } from "../../inbox/message";
import { Reconnector } from "../../lib/reconnect";
import { links } from "../../lib/route";
import { hostOf } from "../../relay/directory";
import { isProblem } from "../../relay/http";
import { isRefusal } from "../../session/rpc";
import type { Snapshot } from "../../session/wire";
import { Bar } from "../Bar";
import { Awaiting, TroubleNotice, useTrouble } from "../Connection";
import { useApp, useDirectory } from "../context";
import { Empty } from "../Empty";
import { ApprovalCard } from "../session/Approval";
import { QuestionCard } from "../session/Question";
import { useInboxPage } from "./context";

/** One approval or question on a screen of its own, where a notification leads. It loads no transcript. */
export function Ask({ id, prompt }: { id: string; prompt: string }) {
  const app = useApp();
  const session = useMemo(() => app.session(id), [app, id]);
  const directory = useDirectory();
  const card = directory?.sessions.find((card) => card.id === id);
  const host = directory?.hosts.find((host) => host.id === hostOf(id));
  const page = useInboxPage();
  const message = page?.messages.find(({ session_id, ask }) => session_id === id && ask?.prompt_id === prompt);
  const waiting = page?.waiting.filter(({ session_id }) => session_id === id).map(({ id }) => id);

  const [snapshot, setSnapshot] = useState<Snapshot | "gone">();
  useEffect(() => {
    const loader = new Reconnector(
      async (signal) => {
        const loaded = await session.call("session.resume", { session_id: id, omit_messages: true }).catch((error) => {
          if (isRefusal(error, "not_found") || isProblem(error, "not_found")) return "gone" as const;
          throw error;
        });
        signal.throwIfAborted();
        setSnapshot(loaded);
        loader.stop();
      },
      () => {}, // the notice explains a failure
    );
    loader.restart();
    return () => loader.stop();
  }, [session, card?.state, host?.online, waiting?.join()]);

  const { prompts = [], info } = typeof snapshot === "object" ? snapshot : {};
  const request = prompts.find(({ prompt_id }) => prompt_id === prompt);
  const [another] = prompts.filter((other) => other !== request);
  const others = prompts.length - 1;
  const trouble = useTrouble(host, snapshot !== undefined);

  const { title, project, agent } = { ...card, ...info };
  return (
    <>
      <Bar title={title || "Session"} subtitle={[project, agent, host?.name].filter(Boolean).join(" · ")} />
      {snapshot && <TroubleNotice trouble={trouble} />}
      {!snapshot && <Awaiting trouble={trouble} />}
      {snapshot === "gone" && (
        <Empty icon="alert" title="This session is no longer shared">
          <a class="button" href={links.home}>
            Show all sessions
          </a>
        </Empty>
      )}
      {info && !request && (
        <Empty
          icon={message?.ask?.outcome === "approved" || message?.ask?.outcome === "answered" ? "check" : "close"}
          title={(message && outcomeOf(message)) ?? "No longer waiting"}
        >
          <p>{another ? "Another request is waiting." : "The agent needs nothing more from you for now."}</p>
          {another && (
            <a class="button primary" href={links.ask(id, another.prompt_id)}>
              Next request
            </a>
          )}
          <a class={another ? "button" : "button primary"} href={links.session(id)}>
            Open the session
          </a>
        </Empty>
      )}
      {info && request && (
        <div class="dock column lone-request">
          <a class="button quiet" href={links.session(id)}>
            Read the session first
          </a>
          {request.kind === "approval" ? (
            <ApprovalCard session={session} approval={request} others={others} desktop={host?.name} folder={info.cwd} />
          ) : (
            <QuestionCard session={session} question={request} others={others} />
          )}
        </div>
      )}
    </>
  );
}
