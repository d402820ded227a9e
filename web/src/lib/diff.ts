export interface DiffLine {
  kind: "file" | "hunk" | "added" | "removed" | "context";
  text: string;
}

const hunkHeader = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;

/** Classifies the lines of a unified diff. It counts each hunk's lines, as a removed "-- x" looks like a file's name. */
export function parseDiff(diff: string): DiffLine[] {
  let remaining = 0;
  return diff
    .replace(/\n$/, "")
    .split("\n")
    .map((text): DiffLine => {
      const hunk = hunkHeader.exec(text);
      if (hunk) {
        remaining = Number(hunk[1] ?? 1) + Number(hunk[2] ?? 1);
        return { kind: "hunk", text };
      }
      if (text.startsWith("\\")) return { kind: "hunk", text };
      if (remaining <= 0 && /^(--- |\+\+\+ |diff |index )/.test(text)) return { kind: "file", text };
      const kind = text.startsWith("+") ? "added" : text.startsWith("-") ? "removed" : "context";
      remaining -= kind === "context" ? 2 : 1;
      return { kind, text };
    })
    .flatMap(nameOnce);
}

/** A file that keeps its name need not give it twice: on a phone, a path fills several lines. */
function nameOnce(line: DiffLine, i: number, lines: DiffLine[]): DiffLine[] {
  const name = line.text.slice(4);
  const isPair = (old?: DiffLine, next?: DiffLine) =>
    old?.kind === "file" && old.text === `--- ${name}` && next?.text === `+++ ${name}`;
  if (isPair(line, lines[i + 1])) return [{ kind: "file", text: name }];
  return isPair(lines[i - 1], line) ? [] : [line];
}
