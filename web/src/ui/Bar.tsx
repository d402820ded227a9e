import { links } from "../lib/route";
import { Icon } from "./Icon";

/** The top of a screen that lies over the list of sessions. */
export function Bar({ title, subtitle }: { title: string; subtitle?: string }) {
  return (
    <header class="bar">
      <a class="icon-button back" href={links.home} aria-label="Back to sessions">
        <Icon name="back" />
      </a>
      <div class="bar-text">
        <h1 dir="auto">{title}</h1>
        {subtitle && <p>{subtitle}</p>}
      </div>
    </header>
  );
}
