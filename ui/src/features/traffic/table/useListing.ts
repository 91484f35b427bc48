import { hashKey, keepPreviousData, queryOptions, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { commands, type ListedCall, type Scope } from "../../../bindings";
import { queryClient } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { useCallCount } from "../../../lib/data/queries";
import { stoppable } from "../../../lib/data/stopping";
import { paramsOf, useParam } from "../../../lib/navigation/location";
import { useScope } from "../../../lib/navigation/scope";
import { type Order, useFilter, useOrder } from "../view";
import { LINE_HEIGHT, pageAround } from "./geometry";

/** The cheapest scope to count, for the id of the last call. */
const LAST_SECOND = { project: null, since: "1s", lastCall: null };

const NO_CALLS: ListedCall[] = [];

interface Page {
  offset: number;
  limit: number;
}

const listingOf = (query: string, order: Order, scope: Scope) => hashKey([query, order, scope]);

function rowsQuery(query: string, scope: Scope, order: Order, page: Page, listing: string) {
  return queryOptions({
    queryKey: keys.rows("calls", query, scope, order, page),
    queryFn: ({ signal }) =>
      stoppable(signal, async (ticket) => {
        // Imported history has high ids and old times, so the newest rows alone do not say what is stored.
        const { lastCall: stored } = await dataOf(commands.countCalls("", LAST_SECOND, ticket));
        const calls = await dataOf(commands.listCalls(query, scope, { ...order, ...page }, ticket));
        return { listing, calls, stored, ...page };
      }),
  });
}

export const firstPage = () => pageAround(0, window.innerHeight / LINE_HEIGHT);

/** For the window's start: rows that are read before the first drawing do not queue behind the charts. */
export function prefetchFirstPage(scope: Scope) {
  const { filter, sort, descending } = paramsOf("traffic");
  // Any other listing can be slow, and the window must not wait for it.
  if (filter !== "" || sort !== "time") return;
  const order = { sort, descending };
  return queryClient.prefetchQuery(rowsQuery("", scope, order, firstPage(), listingOf("", order, scope)));
}

export type Listing = ReturnType<typeof useListing>;

/**
 * The part of the matching calls that `page` asks for. While the user is `reading`, calls that arrive
 * are only counted, so that no row moves.
 */
export function useListing(page: Page, reading: boolean) {
  const query = useFilter();
  const order = useOrder();
  const liveScope = useScope();
  const listing = listingOf(query, order, liveScope);
  const [hold, setHold] = useState<{ listing: string; lastCall: number } | null>(null);
  const held = reading && hold?.listing === listing ? hold : null;
  // The open call is never held back: it may be Scry's own record, which has replaced a transcript's row.
  const selected = useParam("traffic", "call");
  const scope = held ? { ...liveScope, lastCall: Math.max(held.lastCall, selected ?? 0) } : liveScope;

  const live = useCallCount(query, liveScope);
  const count = useCallCount(query, scope);
  const rows = useQuery({
    ...rowsQuery(query, scope, order, page, listing),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

  const { calls = NO_CALLS, offset = 0, limit = 0, stored = 0 } = rows.data ?? {};
  const current = rows.data?.listing === listing;
  if (reading && !held && current && live.data && !live.isPlaceholderData) {
    // The count and the rows are read apart. Newest first, the rows know best what the user has seen.
    const newestShown = order.sort === "time" && order.descending && offset === 0 && calls.length > 0;
    const lastCall = Math.max(
      liveScope.lastCall ?? (newestShown ? stored : live.data.lastCall),
      ...calls.map((call) => call.id),
    );
    setHold({ listing, lastCall });
  } else if (!reading && hold) {
    setHold(null);
  }

  // A short page ends the list, whatever a count that was read a moment earlier or later says.
  const counted = count.data?.matching ?? 0;
  const endsList = calls.length < limit && (calls.length > 0 || offset === 0);
  const length = endsList ? offset + calls.length : Math.max(counted, calls.length && offset + calls.length);
  return {
    /** Changes when the rows become another list, rather than the same one updated. */
    listing,
    query,
    scope,
    order,
    /** The rows that have been read, and the listing that they are of. */
    calls,
    readListing: rows.data?.listing,
    length,
    loading: !rows.data,
    /** Whether the rows are still those of the list before. */
    outdated: !current,
    // An empty list is explained by its count.
    error: rows.error ?? (length === 0 ? live.error : null),
    retry: rows.error ? rows.refetch : live.refetch,
    total: live.data?.total,
    arrived: held && live.data && !count.isPlaceholderData ? Math.max(0, live.data.matching - counted) : 0,
    showArrived: () => live.data && setHold({ listing, lastCall: live.data.lastCall }),
    callAt: (index: number): ListedCall | undefined => calls[index - offset],
    indexOf: (id: number | null): number | null => {
      const at = calls.findIndex((call) => call.id === id);
      return at === -1 ? null : offset + at;
    },
  };
}
