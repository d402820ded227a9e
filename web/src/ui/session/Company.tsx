import type { LiveSession } from "../../session/live";
import { useStore } from "../hooks";
import { Icon } from "../Icon";

/** Names whoever else has the session open, other than guests, who show beside the way to share it. */
export function Company({ session }: { session: LiveSession }) {
  const names = useStore(session.company).flatMap(({ name, kind }) => (kind === "guest" ? [] : name));
  if (names.length === 0) return null;
  const named = names.length > 2 ? `${names[0]} and ${names.length - 1} others` : names.join(" and ");
  return (
    <p class="company" role="status">
      <Icon name="eye" />
      <span>Also watching:</span> <bdi>{named}</bdi>
    </p>
  );
}
