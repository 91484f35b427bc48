import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { commands } from "../../bindings";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { stoppable } from "../../lib/data/stopping";
import { useParams } from "../../lib/navigation/location";
import { useScope } from "../../lib/navigation/scope";
import { currentListing, selectTurn, useAgentsView } from "./view";

const FIRST_PAGE = 100;

/** While the view is paused, reads do not follow the store. */
const laneFor = (lastCall: number | null) => (lastCall === null ? keys.summaries : keys.stored);

/** The first turns that match, and the one that is shown. */
export function useTurns() {
  const scope = useScope();
  const { filter, sort, descending, turn } = useParams("agents");
  const chosen = useAgentsView((view) => view.chosen);
  // A turn that a link, Back or a restart has brought stays, listed or not.
  const chosenIn = chosen?.turn === turn ? chosen.listing : null;
  const listing = currentListing();
  const [grown, setGrown] = useState({ listing, limit: FIRST_PAGE });
  const limit = grown.listing === listing ? grown.limit : FIRST_PAGE;
  const query = useQuery({
    queryKey: laneFor(scope.lastCall)("turns", filter, scope, sort, descending, limit),
    queryFn: ({ signal }) =>
      stoppable(signal, (ticket) =>
        dataOf(commands.findTurns(filter, scope, { sort, descending, limit }, ticket)),
      ),
    placeholderData: keepPreviousData,
  });

  const turns = query.data?.turns;
  const settled = turns !== undefined && !query.isPlaceholderData;
  const stays =
    turn !== null &&
    (!settled || chosenIn === null || chosenIn === listing || turns.some(({ id }) => id === turn));
  const selected = stays ? turn : (turns?.[0]?.id ?? null);
  // The first is chosen for good, so that a later turn does not take the place of the one being read.
  useEffect(() => {
    if (settled && (selected !== turn || chosenIn !== listing)) selectTurn(selected);
  }, [settled, selected, turn, chosenIn, listing]);

  const hasMore = (query.data?.matching ?? 0) > limit;
  const readMore = () => hasMore && settled && setGrown({ listing, limit: 2 * limit });
  return { query, selected, readMore };
}

export function useTurn(id: number) {
  const { lastCall } = useScope();
  return useQuery({
    queryKey: laneFor(lastCall)("turn", id, lastCall),
    queryFn: () => dataOf(commands.getTurn(id)),
    placeholderData: keepPreviousData,
  });
}
