// The list of servers: which there are, their figures, and their order.

import { keepPreviousData, useQueries, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import {
  commands,
  type Run,
  type Scope,
  type ServerEntry,
  type ServerKey,
  type ServerSummary,
} from "../../bindings";
import { CAUSES } from "../../lib/connections";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { stoppable } from "../../lib/data/stopping";
import { useParam } from "../../lib/navigation/location";
import { useScope } from "../../lib/navigation/scope";
import type { ParamsOf } from "../../lib/navigation/screens";
import { listingQuery } from "../../lib/workbench/queries";
import { idOf } from "../../lib/workbench/state";

export type ServerSort = ParamsOf<"servers">["sort"];

export interface ServerRow {
  key: ServerKey;
  /** Absent for a server that is in no config. */
  entry?: ServerEntry;
  lastRun?: Run;
  /** A client’s connection that failed, until that client starts the server again. */
  failedRun?: Run;
  /** Absent if it has no call in the time range. */
  figures?: ServerSummary;
}

/** One call that timed out leaves a client its server. An initialization that got no response does not. */
function leftItsClientWithout({ own, diagnosis, protocolVersion }: Run): boolean {
  if (own || diagnosis === null) return false;
  return CAUSES[diagnosis.cause].tone === "error" || (diagnosis.cause === "no_answer" && !protocolVersion);
}

/** Every server that can be started, then those that were recorded, then those that only transcripts name. */
function rowsOf(
  entries: ServerEntry[],
  runs: Run[],
  called: ServerSummary[],
  project: string | null,
): ServerRow[] {
  const isOf = (key: ServerKey, run: Run) =>
    run.server === key.name &&
    (key.project === null || key.project === project || key.project === run.project);
  const rows: ServerRow[] = entries.map((entry) => ({ key: entry.key, entry }));
  for (const run of runs) {
    if (!rows.some(({ key }) => isOf(key, run)))
      rows.push({ key: { name: run.server, project: project ?? run.project } });
  }
  for (const { server } of called) {
    if (!rows.some(({ key }) => key.name === server)) rows.push({ key: { name: server, project } });
  }
  return rows.map((row) => ({
    ...row,
    lastRun: runs.find((run) => isOf(row.key, run)),
    failedRun: runs.find((run) => isOf(row.key, run) && leftItsClientWithout(run)),
  }));
}

export const hasNamesake = ({ key }: ServerRow, rows: ServerRow[]) =>
  rows.some((other) => other.key !== key && other.key.name === key.name);

const FIGURES = { calls: "calls", errors: "errors", tokens: "resultTokens" } as const;

/** The busiest come first, but a server that a client has lost makes no calls, and must not be last for that. */
function sorted(rows: ServerRow[], sort: ServerSort): ServerRow[] {
  const isLost = (row: ServerRow) =>
    Number(sort !== "name" && sort !== "tokens" && row.failedRun !== undefined);
  const figure = (row: ServerRow) => (sort === "name" ? 0 : (row.figures?.[FIGURES[sort]] ?? 0));
  return rows.toSorted(
    (a, b) => isLost(b) - isLost(a) || figure(b) - figure(a) || a.key.name.localeCompare(b.key.name),
  );
}

/** Sorts when `occasion` changes. In between, live figures move no row, and a new one goes last. */
function useSteadyOrder(rows: ServerRow[], sort: ServerSort, occasion: string): ServerRow[] {
  const [order, setOrder] = useState({ occasion: "", ids: [] as string[] });
  const kept = order.occasion === occasion ? order.ids : [];
  const ids = [...new Set([...kept, ...sorted(rows, sort).map(({ key }) => idOf(key))])];
  if (order.occasion !== occasion || ids.length > kept.length) setOrder({ occasion, ids });
  const byId = new Map(rows.map((row) => [idOf(row.key), row]));
  return ids.flatMap((id) => byId.get(id) ?? []);
}

const figuresQuery = (scope: Scope) => ({
  queryKey: keys.summaries("serverFigures", scope),
  queryFn: async ({ signal }: { signal: AbortSignal }) =>
    (await stoppable(signal, (ticket) => dataOf(commands.overview("", scope, ticket)))).servers,
});

export function useServerRows() {
  const scope = useScope();
  const { project } = scope;
  const sort = useParam("servers", "sort");
  const listing = useQuery(listingQuery(project));
  const runs = useQuery({
    queryKey: keys.summaries("latestRuns", project),
    queryFn: () => dataOf(commands.latestRuns(project)),
  });
  const called = useQuery({ ...figuresQuery(scope), placeholderData: keepPreviousData });
  const known = rowsOf(listing.data?.servers ?? [], runs.data ?? [], called.data ?? [], project);

  // Across projects, servers that share a name each get their own project's figures.
  const shared = project ? [] : known.filter((row) => hasNamesake(row, known));
  const projects = [...new Set(shared.flatMap(({ key }) => key.project ?? []))];
  const byProject = useQueries({ queries: projects.map((project) => figuresQuery({ ...scope, project })) });
  const figuresOf = (row: ServerRow) =>
    ((shared.includes(row) && byProject[projects.indexOf(row.key.project ?? "")]) || called).data?.find(
      ({ server }) => server === row.key.name,
    );

  const isPending = listing.isPending || runs.isPending || called.isPending;
  const isSettled = !isPending && !called.isPlaceholderData && !byProject.some((query) => query.isPending);
  const rows = useSteadyOrder(
    isPending ? [] : known.map((row) => ({ ...row, figures: figuresOf(row) })),
    sort,
    JSON.stringify([sort, project, scope.since, scope.withoutOwn, isSettled]),
  );
  // Without the store, the servers of the configs can still be started.
  return { rows, listing, isPending, storeError: runs.error ?? called.error };
}
