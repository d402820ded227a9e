export type ProjectView = "changes" | "diff" | "folder" | "file";

export type Route =
  | { screen: "home" }
  | { screen: "new" }
  | { screen: "apps" }
  | { screen: "open"; name: string; path?: string }
  | { screen: "settings" }
  | { screen: "inbox" }
  | { screen: "ask"; id: string; prompt: string }
  | { screen: "session"; id: string }
  | { screen: "project"; id: string; view: ProjectView; path: string }
  | { screen: "pair"; code: string }
  | { screen: "guest"; secret?: string };

/** Reads a URL's fragment. What it does not understand leads home. */
export function parseRoute(hash: string): Route {
  if (hash === "#/new") return { screen: "new" };
  if (hash === "#/apps") return { screen: "apps" };
  if (hash === "#/settings") return { screen: "settings" };
  if (hash === "#/inbox") return { screen: "inbox" };
  if (hash === "#/guest") return { screen: "guest" };
  const params = new URLSearchParams(hash.slice(1));
  if (hash.startsWith("#pair=")) return { screen: "pair", code: params.get("pair") ?? "" };
  if (hash.startsWith("#guest")) return { screen: "guest", secret: params.get("guest") ?? "" };
  const [, name, query] = /^#\/open\/([a-z][a-z0-9-]*)(?:\?(.*))?$/.exec(hash) ?? [];
  if (name) return { screen: "open", name, path: new URLSearchParams(query).get("path") ?? undefined };
  // The first part of an id goes into a request's path, so it may hold nothing that a URL would interpret.
  const [, id, rest = ""] = /^#\/sessions\/([\w-]+\.[\w.-]+)(\/.*)?$/.exec(hash) ?? [];
  return (id && withinSession(id, rest)) || { screen: "home" };
}

function withinSession(id: string, rest: string): Route | undefined {
  const [, prompt] = /^\/asks\/([\w.~-]+)$/.exec(rest) ?? [];
  if (prompt) return { screen: "ask", id, prompt };
  const [, view, query] = /^\/(changes|diff|folder|file)(?:\?(.*))?$/.exec(rest) ?? [];
  if (view)
    return { screen: "project", id, view: view as ProjectView, path: new URLSearchParams(query).get("path") ?? "" };
  return rest === "" ? { screen: "session", id } : undefined;
}

export const links = {
  home: "#/",
  newSession: "#/new",
  apps: "#/apps",
  open: (app: string) => `#/open/${app}`,
  settings: "#/settings",
  inbox: "#/inbox",
  pair: "#pair=",
  guest: "#/guest",
  session: (id: string) => `#/sessions/${id}`,
  project: (id: string, view: ProjectView, path = "") =>
    `#/sessions/${id}/${view}${path && `?${new URLSearchParams({ path })}`}`,
  ask: (id: string, prompt: string) => `#/sessions/${id}/asks/${prompt}`,
};

/** Goes to a link, leaving no trace of the current one in the tab's history. */
export function redirect(link: string): void {
  history.replaceState(null, "", link);
  window.dispatchEvent(new HashChangeEvent("hashchange"));
}
