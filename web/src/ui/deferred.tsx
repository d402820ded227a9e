import type { ComponentType } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Empty, Loading } from "./Empty";

type Screens = typeof import("./screens");

let screens: Screens | undefined;

/** Loads the screens that a start does not need. Call it once the list is showing, so that they are there when tapped. */
export async function loadScreens(): Promise<Screens> {
  screens ??= await import("./screens");
  return screens;
}

/** Stands in for one of those screens. */
function deferred<Props extends object>(pick: (screens: Screens) => ComponentType<Props>) {
  return (props: Props) => {
    const [failed, setFailed] = useState<boolean>();
    const missing = !screens;
    useEffect(() => {
      if (!missing) return;
      loadScreens().then(
        () => setFailed(false),
        () => setFailed(true),
      );
    }, []);
    if (screens) {
      const Screen = pick(screens);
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

export const GuestRoot = deferred(({ GuestRoot }) => GuestRoot);
export const Project = deferred(({ Project }) => Project);
export const Session = deferred(({ Session }) => Session);
export const Settings = deferred(({ Settings }) => Settings);
