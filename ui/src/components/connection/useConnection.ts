import { useQuery } from "@tanstack/react-query";
import { type ConnectionDetail, commands } from "../../bindings";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";

function serverOutputOnly(detail: ConnectionDetail): ConnectionDetail {
  return { ...detail, output: detail.output.filter((line) => line.direction === "server_to_client") };
}

/** Read once when it is opened: following a chatty server would move the text under its reader. */
export function useConnection(id: number) {
  return useQuery({
    queryKey: keys.stored("connection", id),
    queryFn: () => dataOf(commands.getConnection(id)),
    select: serverOutputOnly,
    gcTime: 0,
  });
}
