/** Cuts text into pieces of at most `length`: after a line where it can, and never inside a character. */
export function blocks(text: string, length: number): string[] {
  const pieces = [];
  for (let start = 0; start < text.length; ) {
    let piece = text.slice(start, start + length);
    if (start + length < text.length) {
      piece = piece.slice(0, piece.lastIndexOf("\n") + 1) || piece.replace(/[\ud800-\udbff]$/, "");
    }
    pieces.push(piece);
    start += piece.length;
  }
  return pieces;
}
