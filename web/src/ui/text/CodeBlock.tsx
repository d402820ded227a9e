import { useEffect, useMemo, useState } from "preact/hooks";
import { CopyButton } from "../CopyButton";

/** Longer code is left plain, since it is highlighted afresh each time that it grows. */
const highlightLimit = 20_000;

let loaded: typeof import("./highlight") | undefined;

export function CodeBlock({ code, language }: { code: string; language: string }) {
  const [highlighter, setHighlighter] = useState(loaded);
  const wanted = language !== "" && code.length <= highlightLimit;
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
      <pre>
        <code>{content}</code>
      </pre>
    </figure>
  );
}
