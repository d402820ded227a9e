const minute = 60_000;
const hour = 60 * minute;
const day = 24 * hour;

/** A short age for a list: "now", "5m", "3h", "2d", and after a week the date. */
export function age(time: string, now: number): string {
  const elapsed = now - Date.parse(time);
  if (elapsed < minute) return "now";
  if (elapsed < hour) return `${Math.floor(elapsed / minute)}m`;
  if (elapsed < day) return `${Math.floor(elapsed / hour)}h`;
  if (elapsed < 7 * day) return `${Math.floor(elapsed / day)}d`;
  return date(new Date(time));
}

/** The time of day if it was today, and the date otherwise. */
export function moment(time: string): string {
  const then = new Date(time);
  if (then.toDateString() !== new Date().toDateString()) return date(then);
  return then.toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });
}

function date(time: Date): string {
  return time.toLocaleDateString([], { month: "short", day: "numeric" });
}
