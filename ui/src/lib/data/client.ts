import { type Query, QueryClient } from "@tanstack/react-query";
import { events } from "../../bindings";
import { coalesce } from "./coalesce";
import { Stopped } from "./stopping";

/** Nothing polls: data is fresh until the store says that it changed. */
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { staleTime: Number.POSITIVE_INFINITY, gcTime: 5000, retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

/**
 * A query whose key starts with a lane's name follows the store. Lanes refresh apart, so that a slow
 * chart never delays a new row, and each rests in proportion to its cost, so that a flood leaves time for input.
 */
const LANES = {
  rows: (tookMs: number) => Math.max(30, tookMs / 2),
  counts: (tookMs: number) => Math.max(100, 2 * tookMs),
  summaries: (tookMs: number) => Math.max(400, 4 * tookMs),
};

export const isStopped = ({ state }: Query) => state.error instanceof Stopped && state.fetchStatus === "idle";

export function readStoppedAgain() {
  void queryClient.invalidateQueries({ predicate: isStopped });
}

const refreshers = Object.entries(LANES).map(([lane, restMs]) =>
  coalesce(async () => {
    // A read that is under way may be from before the change, so it is awaited and then repeated.
    await queryClient.refetchQueries({ queryKey: [lane], fetchStatus: "fetching" }, { cancelRefetch: false });
    await queryClient.invalidateQueries({ queryKey: [lane], predicate: (query) => !isStopped(query) });
  }, restMs),
);

/** Reads again whatever is shown from the store. */
export function refresh() {
  for (const refreshLane of refreshers) refreshLane();
}

/** The first part of the key of each query that holds stored text. */
const STORED = new Set<unknown>([
  ...Object.keys(LANES),
  ...["held", "frame", "connection", "completions", "drift", "diff", "diffCandidates", "replayPlan"],
]);

/** Takes stored text off the screen at once, since reading it again under new rules may take a while. */
function forgetStoredText() {
  void queryClient.resetQueries({ predicate: ({ queryKey }) => STORED.has(queryKey[0]) });
  void queryClient.invalidateQueries({ queryKey: ["maskingProgress"] });
}

export async function followStore() {
  // Timers sleep with the machine, and configs change, while the user is elsewhere.
  window.addEventListener("focus", refresh);
  await Promise.all([
    events.storeChanged.listen(refresh),
    events.rulesChanged.listen(forgetStoredText),
    events.configsChanged.listen(() => queryClient.invalidateQueries({ queryKey: ["serverListing"] })),
  ]);
}
