import { keepPreviousData, skipToken, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { commands, type Scope } from "../../bindings";
import { adviceQuery, adviceScope, KEPT_MS } from "../../lib/advice";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { useNotices } from "../../lib/data/queries";
import { abandonable, stoppable } from "../../lib/data/stopping";
import { useParam } from "../../lib/navigation/location";
import { useScope } from "../../lib/navigation/scope";

export const useSelection = (): [string, Scope] => [useParam("overview", "filter"), useScope()];

export function useOverview() {
  const selection = useSelection();
  return useQuery({
    queryKey: keys.summaries("overview", ...selection),
    queryFn: ({ signal }) => stoppable(signal, (ticket) => dataOf(commands.overview(...selection, ticket))),
    placeholderData: keepPreviousData,
  });
}

/** They are read anew as the screen opens, so that it holds those of that moment and not those of the last refresh. */
export function useOverviewNotices({ project, since }: Scope) {
  const { data = [], isPending, isFetchedAfterMount, refetch } = useNotices({ project, since });
  // biome-ignore lint/correctness/useExhaustiveDependencies: `refetch` reads whichever scope is shown.
  useEffect(() => {
    void refetch();
  }, [refetch, project, since]);
  return { notices: data, isPending, areCurrent: isFetchedAfterMount };
}

export function useCauses() {
  const selection = useSelection();
  return useQuery({
    queryKey: keys.summaries("causes", ...selection),
    queryFn: ({ signal }) =>
      stoppable(signal, (ticket) => dataOf(commands.failureCauses(...selection, ticket))),
    placeholderData: keepPreviousData,
  });
}

/** Also read again each time that `calls` doubles, so that the first few calls do not wait for their turn. */
export function useTokenRanking(calls: number) {
  const selection = useSelection();
  return useQuery({
    queryKey: keys.reports("tokenRanking", ...selection, Math.floor(Math.log2(calls))),
    queryFn: ({ signal }) =>
      stoppable(signal, (ticket) => dataOf(commands.tokenRanking(...selection, ticket))),
    placeholderData: keepPreviousData,
    gcTime: KEPT_MS,
  });
}

export function useAdviceSelection() {
  const [filter, scope] = useSelection();
  return [filter, adviceScope(scope)] as const;
}

export const useAdvice = () => useQuery(adviceQuery(...useAdviceSelection()));

/** A comparison needs the calls on both sides of its moment, so it ignores the time range. */
export const WHOLE_TIME = { since: null };

export function useMoments() {
  const scope = { ...useScope(), ...WHOLE_TIME };
  return useQuery({
    queryKey: keys.reports("moments", scope),
    queryFn: ({ signal }) => abandonable(signal, (ticket) => dataOf(commands.moments(null, scope, ticket))),
    enabled: useParam("overview", "compare") !== null,
  });
}

/** A moment's id or a time: the one chosen, or else the latest change. */
export function useComparedAt() {
  const chosen = useParam("overview", "compare");
  const latest = useMoments().data?.[0]?.id;
  return chosen === null ? undefined : chosen || latest;
}

export function useComparison() {
  const at = useComparedAt();
  const [filter, chosen] = useSelection();
  const scope = { ...chosen, ...WHOLE_TIME };
  return useQuery({
    queryKey: keys.reports("compare", filter, scope, at),
    queryFn:
      at === undefined
        ? skipToken
        : ({ signal }) => stoppable(signal, (ticket) => dataOf(commands.compare(filter, scope, at, ticket))),
  });
}
