import type { ComponentChildren } from "preact";
import { moment } from "../../lib/time";
import type { GuestLink } from "../../relay/credentials";
import { Icon } from "../Icon";
import { Revoke } from "./Revoke";
import { line, linkTerms, roleNames } from "./words";

interface Props {
  title: string;
  /** At the end of the row. */
  action?: ComponentChildren;
  /** A paragraph for each line of detail. */
  children: ComponentChildren;
}

/** One credential in a list. */
export function Row({ title, action, children }: Props) {
  return (
    <li class="credential">
      <div>
        <strong dir="auto">{title}</strong>
        {children}
      </div>
      {action}
    </li>
  );
}

/** A link and who has it open. Given the title of what it leads to, the row goes by that. */
export function LinkRow({ link, title }: { link: GuestLink; title?: string }) {
  const role = link.allow_shell ? "Can type in a terminal" : roleNames[link.role];
  return (
    <Row title={title ?? role} action={<Revoke credential={link} />}>
      {title && <p>{line(role, `made by ${link.issuer_name}`)}</p>}
      <p>{linkTerms(link)}</p>
      {link.watchers?.map((watcher, i) => (
        <p key={i} class="watcher">
          <Icon name="eye" />
          <span>
            <bdi>{watcher.name}</bdi> {line(`since ${moment(watcher.since)}`, watcher.from)}
          </span>
        </p>
      ))}
    </Row>
  );
}
