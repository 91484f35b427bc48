import { commands, type Deleted, type Deletion } from "../bindings";
import { announce, announceFailure } from "./announce";
import { refresh } from "./data/client";
import { dataOf } from "./data/ipc";
import { countOf, formatBytes } from "./format/quantities";
import { setParams } from "./navigation/location";

export function announceDeleted({ calls, shortenedCalls, freedBytes }: Deleted) {
  const cut = shortenedCalls > 0 ? `, cut the large payloads of ${countOf(shortenedCalls, "call")},` : "";
  const freed = freedBytes > 0 || cut ? ` and freed ${formatBytes(freedBytes)}` : "";
  announce(`Deleted ${countOf(calls, "call")}${cut}${freed}`);
}

export function deleteTraces(deletion: Deletion): Promise<void> {
  setParams("traffic", { call: null });
  announce("Deleting…");
  return dataOf(commands.deleteTraces(deletion))
    .then(announceDeleted, announceFailure("delete"))
    .finally(refresh);
}
