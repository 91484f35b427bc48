import { keepPreviousData, queryOptions, useQuery } from "@tanstack/react-query";
import { commands, type Run, type ServerEntry, type ServerKey } from "../../bindings";
import { CAUSES } from "../connections";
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

export function useLatestRuns(project: string | null) {
  return useQuery({
    queryKey: keys.summaries("latestRuns", project),
    queryFn: () => dataOf(commands.latestRuns(project)),
  });
}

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

export interface ServerRow {
  key: ServerKey;
  /** Absent for a server that was recorded and is in no config. */
  entry?: ServerEntry;
  lastRun?: Run;
  /** A client’s run that failed, until that client starts the server again. */
  failedRun?: Run;
}

/** One call that timed out leaves a client its server. An opening that got no answer does not. */
function leftItsClientWithout({ own, diagnosis, protocolVersion }: Run): boolean {
  if (own || diagnosis === null) return false;
  return CAUSES[diagnosis.cause].tone === "error" || (diagnosis.cause === "no_answer" && !protocolVersion);
}

/** Every server that can be started, then those that are only known from their runs. */
export function rowsOf(entries: ServerEntry[], runs: Run[], project: string | null): ServerRow[] {
  const isOf = (key: ServerKey, run: Run) =>
    run.server === key.name &&
    (key.project === null || key.project === project || key.project === run.project);
  const rows: ServerRow[] = entries.map((entry) => ({
    key: entry.key,
    entry,
    lastRun: runs.find((run) => isOf(entry.key, run)),
  }));
  for (const lastRun of runs) {
    if (rows.some(({ key }) => isOf(key, lastRun))) continue;
    rows.push({ key: { name: lastRun.server, project: project ?? lastRun.project }, lastRun });
  }
  return rows.map((row) => ({
    ...row,
    failedRun: runs.find((run) => isOf(row.key, run) && leftItsClientWithout(run)),
  }));
}
