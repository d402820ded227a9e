import { useEffect, useState } from "preact/hooks";
import type { Agent, Project } from "../../relay/directory";
import type { Account } from "../../session/wire";
import { useApp } from "../context";

/** The accounts that an agent may run under in a project. Only its desktop knows, so they are none until it has said. */
export function useAccounts(project: Project, agent: Agent | undefined, online: boolean | undefined): Account[] {
  const app = useApp();
  const key = `${project.id} ${agent?.id}`;
  const [loaded, setLoaded] = useState<{ key: string; accounts: Account[] }>();
  useEffect(() => {
    if (!agent || !online) return;
    let wanted = true;
    app
      .desktop(project.host_id)("account.list", { project: project.id, agent: agent.id })
      .then(
        ({ accounts }) => wanted && setLoaded({ key, accounts }),
        () => {}, // an older desktop has none, and starting the session explains anything else
      );
    return () => {
      wanted = false;
    };
  }, [key, online]);
  return loaded?.key === key ? loaded.accounts : [];
}
