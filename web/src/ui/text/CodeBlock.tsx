import { useEffect, useMemo, useState } from "preact/hooks";
import { CopyButton } from "../CopyButton";

/** Longer code is left plain, since it is highlighted afresh each time that it grows. */
const highlightLimit = 20_000;

export type Highlighter = typeof import("./highlight");

let loaded: Highlighter | undefined;

/** Returns the highlighter once it has been wanted, and has loaded. */
export function useHighlighter(wanted: boolean): Highlighter | undefined {
  const [highlighter, setHighlighter] = useState(loaded);
  useEffect(() => {
    if (!wanted || highlighter) return;
    import("./highlight").then(
      (module) => {
        loaded = module;
        setHighlighter(module);
      },
      () => {}, // plain code reads well enough
    );
  }, [wanted, highlighter]);
  return highlighter;
}

export function CodeBlock({ code, language }: { code: string; language: string }) {
  const wanted = language !== "" && code.length <= highlightLimit;
  const highlighter = useHighlighter(wanted);
  const content = useMemo(
    () => (wanted && highlighter ? highlighter.highlight(code, language) : code),
    [wanted, highlighter, code, language],
  );
  return (
    <figure class="code-block" dir="ltr">
      <figcaption>
        <span>{language}</span>
        <CopyButton text={code} label="Copy code" />
      </figcaption>
      <pre tabIndex={0}>
        <code>{content}</code>
      </pre>
    </figure>
  );
}
