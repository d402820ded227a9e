import type { ComponentType } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Empty, Loading } from "./Empty";

/** A part of the app that a start does not need. */
class Part<Exports> {
  exports?: Exports;

  constructor(private readonly fetch: () => Promise<Exports>) {}

  async load(): Promise<void> {
    this.exports ??= await this.fetch();
  }
}

const screens = new Part(() => import("./screens"));
const terminal = new Part(() => import("./terminal/Terminal")); // which is larger than all the rest

/** Call it once the list is showing, so that the screens are there when tapped. */
export function loadScreens(): Promise<void> {
  return screens.load();
}

/** Stands in for a screen of such a part. */
function deferred<Exports, Props extends object>(
  part: Part<Exports>,
  pick: (exports: Exports) => ComponentType<Props>,
) {
  return (props: Props) => {
    const [failed, setFailed] = useState<boolean>();
    const missing = !part.exports;
    useEffect(() => {
      if (!missing) return;
      part.load().then(
        () => setFailed(false),
        () => setFailed(true),
      );
    }, []);
    if (part.exports) {
      const Screen = pick(part.exports);
      return <Screen {...props} />;
    }
    if (!failed) return <Loading />;
    // A browser remembers that an import has failed, until the page is loaded again.
    return (
      <Empty icon="offline" title="This screen did not load">
        <p>Check your connection, then reload. Your drafts are kept.</p>
        <button type="button" class="button primary" onClick={() => location.reload()}>
          Reload
        </button>
      </Empty>
    );
  };
}

export const GuestRoot = deferred(screens, ({ GuestRoot }) => GuestRoot);
export const Project = deferred(screens, ({ Project }) => Project);
export const Session = deferred(screens, ({ Session }) => Session);
export const Settings = deferred(screens, ({ Settings }) => Settings);
export const Terminal = deferred(terminal, ({ Terminal }) => Terminal);
