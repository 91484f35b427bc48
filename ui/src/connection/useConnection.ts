import { useQuery } from "@tanstack/react-query";
import { commands } from "../bindings";
import { dataOf } from "../data/ipc";

/** Read once when it is opened: following a chatty server would move the text under its reader. */
export function useConnection(id: number) {
  return useQuery({
    queryKey: ["connection", id],
    queryFn: () => dataOf(commands.getConnection(id)),
    gcTime: 0,
  });
}
