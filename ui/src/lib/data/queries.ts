// The reads that more than one screen needs.

import { keepPreviousData, queryOptions, useQuery } from "@tanstack/react-query";
import { commands, type Scope } from "../../bindings";
import { dataOf } from "./ipc";
import { keys } from "./keys";
import { abandonable, stoppable } from "./stopping";

export const appInfoQuery = queryOptions({ queryKey: keys.manual("appInfo"), queryFn: commands.appInfo });

export const settingsQuery = queryOptions({
  queryKey: keys.settings("settings"),
  queryFn: () => dataOf(commands.getSettings()),
});

export const projectsQuery = queryOptions({
  queryKey: keys.summaries("projects"),
  queryFn: () => dataOf(commands.listProjects()),
});

export const recordingQuery = queryOptions({
  queryKey: keys.summaries("recording"),
  queryFn: () => dataOf(commands.recordingState()),
});

export const useAppInfo = () => useQuery(appInfoQuery);
export const useSettings = () => useQuery(settingsQuery);
export const useProjects = () => useQuery(projectsQuery);
export const useRecordingState = () => useQuery(recordingQuery);

export function useServers() {
  return useQuery({ queryKey: keys.counts("servers"), queryFn: () => dataOf(commands.listServers()) });
}

export function useCallCount(query: string, scope: Scope, enabled = true) {
  return useQuery({
    queryKey: keys.counts("calls", query, scope),
    queryFn: ({ signal }) => stoppable(signal, (ticket) => dataOf(commands.countCalls(query, scope, ticket))),
    placeholderData: keepPreviousData,
    enabled,
  });
}

export function useTimeline(query: string, scope: Scope) {
  return useQuery({
    queryKey: keys.summaries("timeline", query, scope),
    queryFn: ({ signal }) => stoppable(signal, (ticket) => dataOf(commands.timeline(query, scope, ticket))),
    placeholderData: keepPreviousData,
  });
}

/** Pause does not hold notices back. */
export function useNotices({ project, since }: Pick<Scope, "project" | "since">) {
  return useQuery({
    queryKey: keys.summaries("notices", project, since),
    queryFn: ({ signal }) =>
      abandonable(signal, (ticket) =>
        dataOf(commands.listNotices({ project, since, lastCall: null }, ticket)),
      ),
    placeholderData: keepPreviousData,
  });
}
