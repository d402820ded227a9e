import { useMemo } from "preact/hooks";
import { parseDiff } from "../../lib/diff";
import { Literal } from "./Literal";

export function Diff({ diff }: { diff: string }) {
  return useMemo(
    () => (
      <div class="diff">
        {parseDiff(diff).map(({ kind, text }) => (
          <div class={`diff-${kind}`}>
            <Literal text={text} />
          </div>
        ))}
      </div>
    ),
    [diff],
  );
}
