import { MutationCache, type Query, QueryCache, QueryClient } from "@tanstack/react-query";
import { events } from "../../bindings";
import { logOwnFault } from "../log";
import { coalesce } from "./coalesce";
import { Stopped } from "./ipc";
import { keys, POLICIES, type PolicyName } from "./keys";

/** Nothing polls: data is fresh until the store says that it changed. */
export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: logOwnFault }),
  mutationCache: new MutationCache({ onError: logOwnFault }),
  defaultOptions: {
    queries: { staleTime: Number.POSITIVE_INFINITY, gcTime: 5000, retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

export const isStopped = ({ state }: Query) => state.error instanceof Stopped && state.fetchStatus === "idle";

export function readStoppedAgain() {
  void queryClient.invalidateQueries({ predicate: isStopped });
}

const under = (policy: string) => (query: Query) => query.queryKey[0] === policy;

function refresherOf(change: "store" | "library" | "configs") {
  const triggers = Object.entries(POLICIES).flatMap(([policy, { after, restMs = () => 0 }]) =>
    after !== change
      ? []
      : coalesce(async () => {
          // A read that is under way may be from before the change, so it is awaited and then repeated.
          await queryClient.refetchQueries(
            { predicate: under(policy), fetchStatus: "fetching" },
            { cancelRefetch: false },
          );
          await queryClient.invalidateQueries({
            predicate: (query) => under(policy)(query) && !isStopped(query),
          });
        }, restMs),
  );
  return () => {
    for (const trigger of triggers) trigger();
  };
}

/** Reads again whatever is shown from the store. */
export const refresh = refresherOf("store");
export const refreshLibrary = refresherOf("library");
export const refreshConfigs = refresherOf("configs");

/** Takes stored text off the screen at once, since reading it again under new rules may take a while. */
function forgetStoredText() {
  void queryClient.resetQueries({
    predicate: ({ queryKey }) => POLICIES[queryKey[0] as PolicyName].holdsCalls === true,
  });
  void queryClient.invalidateQueries({ queryKey: keys.manual("maskingProgress") });
}

export async function followStore() {
  // Timers sleep with the machine, and files change, while the user is elsewhere.
  for (const onFocus of [refresh, refreshLibrary, refreshConfigs]) window.addEventListener("focus", onFocus);
  await Promise.all([
    events.storeChanged.listen(refresh),
    events.libraryChanged.listen(refreshLibrary),
    events.configsChanged.listen(refreshConfigs),
    events.rulesChanged.listen(forgetStoredText),
  ]);
}
