import { useQuery } from "@tanstack/react-query";
import { commands } from "../../../bindings";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { abandonable } from "../../../lib/data/stopping";
import type { Listing } from "./useListing";

/** The row of a call that is not among those that were read, such as the one that Back or a restart has selected. */
export function usePosition({ query, scope, order, listing }: Listing, id: number | null) {
  const page = { ...order, offset: 0, limit: 0 };
  return useQuery({
    queryKey: keys.manual("position", listing, id),
    queryFn: ({ signal }) =>
      id === null
        ? null
        : abandonable(signal, (ticket) => dataOf(commands.locateCall(query, scope, page, id, ticket))),
    gcTime: 0,
  }).data;
}
