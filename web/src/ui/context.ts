import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { App } from "../app";
import type { Directory } from "../relay/directory";
import { useStore } from "./hooks";

export const AppContext = createContext<App | undefined>(undefined);

export function useApp(): App {
  const app = useContext(AppContext);
  if (!app) throw new Error("useApp was called outside the paired app");
  return app;
}

/** The live directory, or undefined while it has never loaded. */
export function useDirectory(): Directory | undefined {
  return useStore(useApp().feed.directory);
}
