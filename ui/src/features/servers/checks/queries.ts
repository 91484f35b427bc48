import { useQuery } from "@tanstack/react-query";
import { commands } from "../../../bindings";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { stoppable } from "../../../lib/data/stopping";
import { useScope } from "../../../lib/navigation/scope";
import type { ServerTabProps } from "../tabs";

/** The chosen time range, in the server's own project. Pause does not hold these back. */
export function useServerScope(project: string | null) {
  return { ...useScope(), project, lastCall: null };
}

export function useServerChecks({ server, project }: ServerTabProps) {
  const scope = useServerScope(project);
  return useQuery({
    queryKey: keys.summaries("checks", server, scope),
    queryFn: ({ signal }) =>
      stoppable(signal, (ticket) => dataOf(commands.serverChecks(server, scope, ticket))),
  });
}

export function useDrifts({ server, project }: ServerTabProps) {
  return useQuery({
    queryKey: keys.summaries("drifts", server, project),
    queryFn: () => dataOf(commands.listDrifts(server, project)),
  });
}
