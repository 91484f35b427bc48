import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { commands, events, type ItemAction, type ItemQuery } from "../../../bindings";
import { announce, announceFailure } from "../../../lib/announce";
import { queryClient } from "../../../lib/data/client";
import { coalesce } from "../../../lib/data/coalesce";
import { dataOf } from "../../../lib/data/ipc";

/** Reads again every query whose key starts with `library`. */
export const refreshLibrary = coalesce(
  async () => {
    await queryClient.refetchQueries(
      { queryKey: ["library"], fetchStatus: "fetching" },
      { cancelRefetch: false },
    );
    await queryClient.invalidateQueries({ queryKey: ["library"] });
  },
  (tookMs) => tookMs,
);

/** Follows the library while the component is mounted. */
export function useLibraryChanges() {
  useEffect(() => {
    const listening = events.libraryChanged.listen(refreshLibrary);
    void listening.then(refreshLibrary);
    window.addEventListener("focus", refreshLibrary);
    return () => {
      window.removeEventListener("focus", refreshLibrary);
      void listening.then((stop) => stop());
    };
  }, []);
}

export function useOutline() {
  return useQuery({ queryKey: ["library", "outline"], queryFn: () => dataOf(commands.libraryOutline()) });
}

export function useItems(query: ItemQuery) {
  return useQuery({
    queryKey: ["library", "items", query],
    queryFn: async () => ({ ...(await dataOf(commands.searchLibrary(query))), offset: query.offset }),
    placeholderData: keepPreviousData,
  });
}

export const itemKey = (id: string | null) => ["library", "item", id];

export function useItem(id: string | null) {
  return useQuery({ queryKey: itemKey(id), queryFn: () => (id ? dataOf(commands.getItem(id)) : null) });
}

const DONE: Record<ItemAction, string | null> = {
  use: null,
  archive: "Archived",
  unarchive: "Taken out of the archive",
  trash: "Moved to the trash",
  restore: "Restored",
  delete: "Deleted for good",
};

/** Says whether it was done. */
export function actOn(id: string, action: ItemAction): Promise<boolean> {
  return dataOf(commands.actOnItem(id, action))
    .then(
      () => {
        const done = DONE[action];
        if (done) announce(done);
        return true;
      },
      (error) => {
        announceFailure(`${action} it`)(error);
        return false;
      },
    )
    .finally(refreshLibrary);
}
