import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { reveal } from "../../lib/invisible";
import type { Line } from "../../project/lines";
import { type Highlighter, useHighlighter } from "../text/CodeBlock";
import { Literal } from "../text/Literal";

const blockLines = 80;
const lineHeight = 24;
/** A longer line is data, and is neither highlighted nor shown whole. */
const maxLine = 2000;

interface Props {
  lines: Line[];
  language: string;
  wrap: boolean;
  truncated: boolean;
  onPick(line: Line): void;
}

/** A file or a diff. Only the blocks near the screen are in the page, however long it is. */
export function Lines({ lines, language, wrap, truncated, onPick }: Props) {
  const highlighter = useHighlighter(true);
  const [picked, setPicked] = useState<Line>();
  const { blocks, widest, digits } = useMemo(() => measure(lines), [lines]);
  const pick = (line: Line) => {
    setPicked(line);
    onPick(line);
  };
  return (
    <div class="scroll lines" dir="ltr" style={{ "--digits": digits }}>
      <div class={wrap ? "wrapped" : undefined} style={{ "--widest": widest }}>
        {blocks.map((block, i) => (
          <Block key={i} lines={block} eager={i === 0} {...{ language, highlighter, picked }} onPick={pick} />
        ))}
      </div>
      {truncated && <p class="hint">The rest is too long to show here.</p>}
    </div>
  );
}

function measure(lines: Line[]) {
  const blocks: Line[][] = [];
  let [widest, highest] = [0, 1];
  lines.forEach((line, i) => {
    if (i % blockLines === 0) blocks.push([]);
    blocks.at(-1)?.push(line);
    widest = Math.max(widest, Math.min(line.text.length, maxLine));
    highest = Math.max(highest, line.number ?? 0);
  });
  return { blocks, widest, digits: String(highest).length };
}

interface BlockProps extends Pick<Props, "lines" | "language" | "onPick"> {
  eager: boolean;
  highlighter?: Highlighter;
  picked?: Line;
}

function Block({ lines, eager, language, highlighter, picked, onPick }: BlockProps) {
  const box = useRef<HTMLDivElement>(null);
  // While it is away, a block keeps the height that it last had.
  const [absentHeight, setAbsentHeight] = useState(eager ? undefined : lines.length * lineHeight);
  useEffect(() => {
    const element = box.current;
    if (!element) return;
    const observer = new IntersectionObserver(
      (entries) => setAbsentHeight(entries.at(-1)?.isIntersecting ? undefined : element.offsetHeight),
      { root: element.closest(".scroll"), rootMargin: "100% 0px" },
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  const present = absentHeight === undefined;
  const texts = useMemo(
    () => (present ? lines.map(({ text }) => show(text, language, highlighter)) : []),
    [present, lines, highlighter],
  );
  return (
    <div ref={box} style={{ height: present ? "" : `${absentHeight}px` }}>
      {present &&
        lines.map((line, i) =>
          line.number === undefined ? (
            <div class="line-gap">{line.text.slice(0, 200)}</div>
          ) : (
            <button
              type="button"
              class={`line diff-${line.kind}`}
              aria-pressed={line === picked}
              onClick={() => onPick(line)}
            >
              <span>
                {line.number}
                <b>{signs[line.kind]}</b>
              </span>
              <span>{texts[i]}</span>
            </button>
          ),
        )}
    </div>
  );
}

const signs: Partial<Record<Line["kind"], string>> = { added: "+", removed: "−" };

function show(text: string, language: string, highlighter?: Highlighter) {
  if (text.length > maxLine) {
    return (
      <>
        <Literal text={text.slice(0, maxLine)} /> <i>… {text.length - maxLine} more characters</i>
      </>
    );
  }
  const plain = !highlighter || reveal(text).some(({ escaped }) => escaped);
  return plain ? <Literal text={text} /> : highlighter.highlight(text, language);
}
