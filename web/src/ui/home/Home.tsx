import { links } from "../../lib/route";
import { age, moment } from "../../lib/time";
import { type Directory, groupSessions, type Host, type SessionCard } from "../../relay/directory";
import { Awaiting, TroubleNotice, useTrouble } from "../Connection";
import { useApp, useDirectory } from "../context";
import { Empty } from "../Empty";
import { useNow, useStore } from "../hooks";
import { Icon } from "../Icon";
import { useInboxPage } from "../inbox/context";
import { Literal } from "../text/Literal";

/** The sessions of every desktop in one list. `current` is the one open beside it. */
export function Home({ current }: { current?: string }) {
  const directory = useDirectory();
  // With several desktops, one that sleeps is ordinary, and is marked on its rows.
  const trouble = useTrouble(directory?.hosts.length === 1 ? directory.hosts[0] : undefined);
  return (
    <>
      <header class="headline">
        <h1>Sessions</h1>
      </header>
      {directory ? (
        <>
          <TroubleNotice trouble={trouble} />
          <List directory={directory} current={current} />
        </>
      ) : (
        <Awaiting trouble={trouble} />
      )}
    </>
  );
}

function List({ directory: { hosts, sessions }, current }: { directory: Directory; current?: string }) {
  const now = useNow();
  const start = (
    <a class="button primary" href={links.newSession}>
      <Icon name="plus" />
      New session
    </a>
  );
  if (sessions.length === 0) {
    return (
      <Empty icon="sessions" title="No sessions yet">
        <p>Give an agent a task. It runs on your computer, and you follow it from here.</p>
        {start}
      </Empty>
    );
  }
  return (
    <>
      <div class="scroll cards">
        {groupSessions(sessions).map((group) => (
          <section key={group.title}>
            <h2 class="caption">{group.title}</h2>
            {group.sessions.map((session) => (
              <Card
                key={session.id}
                session={session}
                host={hosts.find(({ id }) => id === session.host_id)}
                current={session.id === current}
                now={now}
              />
            ))}
          </section>
        ))}
      </div>
      <div class="floating">{start}</div>
    </>
  );
}

const needs: Partial<Record<SessionCard["state"], string>> = { waiting: "Answer", unknown: "Cut off" };

function Card({ session, host, current, now }: { session: SessionCard; host?: Host; current: boolean; now: number }) {
  const { id, title, state, last_line, project, agent, last_active_at } = session;
  const asked = useInboxPage()?.waiting.findLast(({ session_id }) => session_id === id)?.summary;
  return (
    <a class="card" href={links.session(id)} data-state={state} aria-current={current ? "page" : undefined}>
      <span class="card-title" dir="auto">
        {title || "Untitled session"}
      </span>
      <time dateTime={last_active_at}>{age(last_active_at, now)}</time>
      {(last_line || needs[state]) && (
        <span class="card-line">
          {needs[state] && <strong>{needs[state]}</strong>} <bdi>{asked ? <Literal text={asked} /> : last_line}</bdi>
        </span>
      )}
      <span class="card-place">{[project, agent, host?.name].filter(Boolean).join(" · ")}</span>
      <Undelivered session={id} />
      {host?.online === false && (
        <span class="card-place">
          <Icon name="offline" /> Offline · last seen {moment(host.last_seen)}
        </span>
      )}
    </a>
  );
}

/** Tells of prompts that the desktop does not have, so that one which lapsed is seen without opening its session. */
function Undelivered({ session }: { session: string }) {
  const entries = useStore(useApp().outbox.entries).filter((entry) => entry.session === session);
  const failed = entries.filter(({ place }) => place?.at === "nowhere").length;
  const waiting = entries.filter(({ place }) => !place || place.at === "relay").length;
  if (failed + waiting === 0) return null;
  return (
    <span class={failed > 0 ? "card-place card-unsent" : "card-place"}>
      <Icon name={failed > 0 ? "alert" : "clock"} />{" "}
      {failed > 0 ? `${failed} not sent` : `${waiting} waiting to be delivered`}
    </span>
  );
}
