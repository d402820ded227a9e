/** Characters that show as nothing, pass for a space, or reorder their neighbours. */
const deceptive = /((?![\n\t ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}])/u;

export interface Piece {
  text: string;
  /** The text is the code point of a character that could not be trusted to show itself. */
  escaped: boolean;
}

/** Splits text so that what a person reads is all that a shell would be given, in the same order. */
export function reveal(text: string): Piece[] {
  return text
    .split(deceptive)
    .map((part, i) => (i % 2 === 0 ? { text: part, escaped: false } : { text: codePoint(part), escaped: true }))
    .filter((piece) => piece.text !== "");
}

function codePoint(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}
