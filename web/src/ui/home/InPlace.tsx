import { ApprovalCard } from "../session/Approval";
import { QuestionCard } from "../session/Question";
import { useRequests } from "../session/useRequests";

/** Under a session's row: what it waits for, to be answered without opening it. */
export function InPlace({ id, open, onOpen }: { id: string; open: boolean; onOpen(): void }) {
  return (
    <div class="in-place">
      {open ? (
        <Request id={id} />
      ) : (
        <button type="button" class="button quiet" onClick={onOpen}>
          Answer here
        </button>
      )}
    </div>
  );
}

/** Until it has loaded there is only the row, which says what is asked and leads to the session. */
function Request({ id }: { id: string }) {
  const { session, host, snapshot } = useRequests(id);
  if (typeof snapshot !== "object") return null;
  const [request, ...rest] = snapshot.prompts;
  if (!request) return null;
  const shared = { key: request.prompt_id, session, others: rest.length };
  return request.kind === "approval" ? (
    <ApprovalCard {...shared} approval={request} desktop={host?.name} folder={snapshot.info.cwd} />
  ) : (
    <QuestionCard {...shared} question={request} />
  );
}
