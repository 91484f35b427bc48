import { keepPreviousData, queryOptions, useQuery } from "@tanstack/react-query";
import { commands, type ServerKey } from "../../bindings";
import { dataOf } from "../data/ipc";
import { keys } from "../data/keys";
import { useServerStatus } from "./control";

/** Configs can be large, so they are read when the user comes to look, not with every recorded call. */
export const listingQuery = (project: string | null) =>
  queryOptions({
    queryKey: keys.configs("serverListing", project),
    queryFn: () => dataOf(commands.serverListing(project)),
    staleTime: 0,
  });

export function useRuns({ name, project }: ServerKey, limit: number) {
  return useQuery({
    queryKey: keys.summaries("runs", name, project, limit),
    queryFn: () => dataOf(commands.listRuns(name, project, limit)),
    placeholderData: (shown, query) =>
      query?.queryKey[2] === name && query.queryKey[3] === project ? shown : undefined,
  });
}

/** What a server has printed on the workbench, from its `from`th line on. */
export function useLog(key: ServerKey, from = 0) {
  const logged = useServerStatus(key)?.logged ?? 0;
  const { data } = useQuery({
    queryKey: keys.manual("benchLog", key, logged),
    queryFn: async () => ({ logged, lines: await commands.benchLog(key) }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return data && data.logged > from ? data.lines.slice(from - data.logged) : [];
}
