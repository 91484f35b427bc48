import { queryOptions } from "@tanstack/react-query";
import { type Call, type CallReport, commands } from "../../bindings";
import { queryClient } from "../../lib/data/client";
import { CommandError, dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { paramsOf, setParams } from "../../lib/navigation/location";

async function replacementOf({ source, turnId, toolUseId }: Call): Promise<number | null> {
  if (source !== "transcript" || turnId === null) return null;
  const detail = await dataOf(commands.getTurn(turnId)).catch(() => null);
  return detail?.turn.metadata.tools.find((tool) => tool.toolUseId === toolUseId)?.callId ?? null;
}

/**
 * Reads a call, `known` being what was read before. A transcript's call is deleted when Scry's own
 * record of it arrives, and then the selection moves to that record.
 */
async function readCall(id: number, known: CallReport | undefined): Promise<CallReport> {
  try {
    return await dataOf(commands.getCall(id));
  } catch (error) {
    const gone = error instanceof CommandError && error.code === "not_found";
    const next = gone && known ? await replacementOf(known.call) : null;
    if (next === null) throw error;
    const detail = await dataOf(commands.getCall(next));
    const { call, filter } = paramsOf("traffic");
    if (call === id) setParams("traffic", { call: next });
    if (filter === `id:${id}`) setParams("traffic", { filter: `id:${next}` });
    return detail;
  }
}

export function callQuery(id: number) {
  return queryOptions({
    queryKey: keys.counts("call", id),
    queryFn: ({ client, queryKey }) => readCall(id, client.getQueryData<CallReport>(queryKey)),
    gcTime: 0,
  });
}

/** For an action on the selected call: until that has been read, the pane still shows the one before. */
export function whenRead(id: number): Promise<CallReport> {
  return queryClient.query({ ...callQuery(id), staleTime: "static" });
}
