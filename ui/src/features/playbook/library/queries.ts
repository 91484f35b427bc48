import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { commands, type ItemAction, type ItemQuery } from "../../../bindings";
import { announce, announceFailure } from "../../../lib/announce";
import { refreshLibrary } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";

export function useOutline() {
  return useQuery({ queryKey: keys.library("outline"), queryFn: () => dataOf(commands.libraryOutline()) });
}

export function useItems(query: ItemQuery) {
  return useQuery({
    queryKey: keys.library("items", query),
    queryFn: async () => ({ ...(await dataOf(commands.searchLibrary(query))), offset: query.offset }),
    placeholderData: keepPreviousData,
  });
}

export const itemKey = (id: string | null) => keys.library("item", id);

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
