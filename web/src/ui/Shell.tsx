import { links, type Route } from "../lib/route";
import { needsYou } from "../relay/directory";
import { useDirectory } from "./context";
import { Empty } from "./Empty";
import { Home } from "./home/Home";
import { NewSession } from "./home/NewSession";
import { Icon } from "./Icon";
import { Session } from "./session/Session";
import { Settings } from "./settings/Settings";

/** Two panes: the tabs, and what they open. A phone shows one at a time. */
export function Shell({ route }: { route: Route }) {
  const open = route.screen === "session" || route.screen === "new";
  const settings = route.screen === "settings";
  const sessions = useDirectory()?.sessions ?? [];
  const waiting = sessions.filter(needsYou).length;
  return (
    <main class={open ? "shell detail-open" : "shell"}>
      <div class="pane list-pane">
        {settings ? <Settings /> : <Home current={route.screen === "session" ? route.id : undefined} />}
        <nav class="tabs">
          <a href={links.home} aria-current={settings ? undefined : "page"}>
            <Icon name="sessions" />
            Sessions
            {waiting > 0 && (
              <span class="badge" aria-hidden="true">
                {waiting}
              </span>
            )}
          </a>
          <a href={links.settings} aria-current={settings ? "page" : undefined}>
            <Icon name="settings" />
            Settings
          </a>
        </nav>
      </div>
      <div class="pane detail-pane">
        {route.screen === "session" && <Session key={route.id} id={route.id} />}
        {route.screen === "new" && <NewSession />}
        {!open && sessions.length > 0 && (
          <Empty icon="sessions" title="No session open">
            <p>Pick one from the list, or start a new one.</p>
          </Empty>
        )}
      </div>
    </main>
  );
}
