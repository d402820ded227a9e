import type { Me } from "../relay/credentials";
import { Unpair } from "./access/Revoke";
import { TroubleNotice, useTrouble } from "./Connection";
import { useApp } from "./context";
import { Empty } from "./Empty";
import { useStore } from "./hooks";

/** All that there is for a device that was paired for apps alone. */
export function NoApps({ me }: { me: Me }) {
  const trouble = useTrouble();
  // Being refused the directory is this device's ordinary state.
  const ordinary = useStore(useApp().feed.link).problem?.code === "forbidden";
  return (
    <main class="pane">
      <TroubleNotice trouble={ordinary ? undefined : trouble} />
      <Empty icon="grid" title="No apps yet">
        <p>This device is paired. No apps are shared with {me.person} yet.</p>
      </Empty>
      <footer class="footnote">
        <Unpair />
      </footer>
    </main>
  );
}
