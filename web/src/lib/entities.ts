const named = new Map(
  Object.entries({
    amp: "&",
    lt: "<",
    gt: ">",
    quot: '"',
    apos: "'",
    nbsp: "\u00a0",
    copy: "©",
    hellip: "…",
    mdash: "—",
    ndash: "–",
    larr: "←",
    rarr: "→",
    times: "×",
  }),
);

/** Decodes numeric character references and the common named ones. Others stay as they were written. */
export function decodeEntities(text: string): string {
  return text.replace(/&(?:#(\d{1,7}|[xX][\da-fA-F]{1,6})|(\w+));/g, (whole, number?: string, name?: string) => {
    if (name) return named.get(name) ?? whole;
    const point = Number(`0${number}`);
    return point > 0 && point <= 0x10ffff ? String.fromCodePoint(point) : whole;
  });
}
