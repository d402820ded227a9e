import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Tool } from "../../session/wire";
import { Icon, type IconName, Spinner } from "../Icon";
import { Sheet } from "../Sheet";
import { Diff } from "../text/Diff";
import { Literal } from "../text/Literal";

const kinds: Record<string, { icon: IconName; verb: string }> = {
  read: { icon: "file", verb: "Read" },
  edit: { icon: "pencil", verb: "Edit" },
  delete: { icon: "trash", verb: "Delete" },
  move: { icon: "folder", verb: "Move" },
  search: { icon: "search", verb: "Search" },
  execute: { icon: "terminal", verb: "Run" },
  think: { icon: "spark", verb: "Think" },
  fetch: { icon: "globe", verb: "Fetch" },
};

const ownVerb = /^(Read|Edit|Write|Writing to|Create|Delete|Move|Search|Find|List|Fetch):? (.+)$/;

/** One line that opens a sheet. A call left unfinished is under way only while its turn is `live`. */
export function ToolCall({ tool, live }: { tool: Tool; live: boolean }) {
  const [open, setOpen] = useState(false);
  const { icon, verb, subject } = describe(tool);
  const denied = tool.approval?.allowed === false;
  const failed = tool.status === "failed" || tool.is_error;
  const unfinished = tool.status === "pending" || tool.status === "in_progress";
  return (
    <>
      <button type="button" class="step" aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {live && unfinished && !denied ? <Spinner /> : <Icon name={icon} />}
        <span class="step-text">
          <strong>{verb}</strong> {subject}
        </span>
        {(denied || failed) && <span class="step-outcome">{denied ? "Denied" : "Failed"}</span>}
      </button>
      {open && (
        <Sheet title={verb} onClose={() => setOpen(false)}>
          <p class="tool-subject">
            <Literal text={subject} />
          </p>
          <Details tool={tool} awaited={live && unfinished} />
        </Sheet>
      )}
    </>
  );
}

/** Many agents start a title with a verb of their own. A command is left whole, whatever it starts with. */
function describe({ kind, context, name }: Tool) {
  const { icon = "settings", verb = "Tool" } = kinds[kind] ?? {};
  const title = context || name;
  const [, own, rest] = (kind !== "execute" && ownVerb.exec(title)) || [];
  return { icon, verb: own ?? verb, subject: rest ?? title };
}

function Details({ tool, awaited }: { tool: Tool; awaited: boolean }) {
  const { args, approval, inline_diff, result_text, truncated } = tool;
  const input = typeof args === "string" ? args : JSON.stringify(args ?? {}, null, 2);
  return (
    <>
      {approval && (
        <p class="hint">
          {approval.allowed ? "Allowed" : "Denied"} by {approval.by}
        </p>
      )}
      {inline_diff && (
        <Part title="Changes">
          <Diff diff={inline_diff} />
        </Part>
      )}
      {input !== "{}" && (
        <Part title="Input">
          <pre>
            <Literal text={input} />
          </pre>
        </Part>
      )}
      {result_text && (
        <Part title="Output">
          <pre>{result_text}</pre>
        </Part>
      )}
      {!result_text && !inline_diff && <p class="hint">{awaited ? "No output yet." : "No output."}</p>}
      {truncated && <p class="hint">This is only the first part: the rest was too long to show.</p>}
    </>
  );
}

function Part({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section>
      <h3 class="caption">{title}</h3>
      <div class="well">{children}</div>
    </section>
  );
}
