import type { Item } from "./fold";

// Distances are in lines that can be tapped, 44 px each, of which a tall screen holds about 30.
const behind = 60;
const ahead = 90;
/** The window moves in steps, as each one stops a flick short on iOS. */
const slack = 30;

/** The part of a transcript that is in the page: the items from `start` up to `end`, around the one at `centre`. */
export interface Window {
  start: number;
  end: number;
  centre: number;
}

/** Places the window for a reader whose first line in view is at `reading`, or who follows the end. */
export function place(items: Item[], reading: number | undefined, centre = Number.POSITIVE_INFINITY): Window {
  let middle = indexAt(items, reading === undefined ? Number.POSITIVE_INFINITY : centre);
  if (reading !== undefined) {
    const read = indexAt(items, reading);
    if (read <= reach(items, middle, -slack) || read >= reach(items, middle, slack)) middle = read;
  }
  return { start: reach(items, middle, -behind), end: reach(items, middle, ahead) + 1, centre: items[middle]?.at ?? 0 };
}

function indexAt(items: Item[], at: number): number {
  return Math.max(
    0,
    items.findLastIndex((item) => item.at <= at),
  );
}

/** The index of the item that lies at a distance from another, or of the last before the transcript ends. */
function reach(items: Item[], from: number, distance: number): number {
  const step = Math.sign(distance);
  let index = from;
  for (let left = Math.abs(distance); left > 0; index += step) {
    const next = items[index + step];
    if (!next) break;
    left -= leastHeight(next);
  }
  return index;
}

function leastHeight(item: Item): number {
  const unfolded = item.type === "row" && item.row.display_kind !== "reasoning";
  return 1 + (unfolded ? item.row.text.length / 400 : 0);
}
