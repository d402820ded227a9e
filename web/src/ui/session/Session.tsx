import { links } from "../../lib/route";
import { Bar } from "../Bar";
import { Empty } from "../Empty";
import { Share } from "../share/Share";
import { Prose } from "../text/Prose";
import { ApprovalCard, Receipt } from "./Approval";
import { Conversation } from "./Conversation";
import { CutOff } from "./CutOff";
import { type OpenSession, useLiveSession } from "./useLiveSession";

/** A session as a paired device sees it. */
export function Session({ id }: { id: string }) {
  const open = useLiveSession(id);
  const { session, state, card, host, title, project, agent } = open;
  const absence = whyGone(open);
  const approval = state?.approvals[0];
  const cutOff = state?.pending.find(({ status }) => status === "unknown");
  return (
    <>
      <Bar title={title} subtitle={[project, agent, host?.name].filter(Boolean).join(" · ")}>
        {card && !absence && <Share session={id} />}
      </Bar>
      <Conversation open={open} gone={absence && <Gone {...absence} />}>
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
      </Conversation>
    </>
  );
}

interface Absence {
  title: string;
  advice: string;
}

function whyGone({ desktopRemoved, refusal, host }: OpenSession): Absence | undefined {
  if (desktopRemoved) {
    return {
      title: "Its desktop was removed",
      advice: "This session is on a desktop that no longer belongs to this relay.",
    };
  }
  if (refusal?.reason === "not_found") {
    const advice = `If it is still on ${host?.name ?? "its desktop"}, run \`tailgate session share\` there to bring it back.`;
    return { title: "This session is no longer shared", advice };
  }
  return refusal && { title: "This session is not available", advice: refusal.message };
}

function Gone({ title, advice }: Absence) {
  return (
    <Empty icon="alert" title={title}>
      <p>
        <Prose text={advice} />
      </p>
      <a class="button" href={links.home}>
        Show all sessions
      </a>
    </Empty>
  );
}
