// The servers that clients are running now, and restarting one under them.

import { useIsMutating, useMutation, useQuery } from "@tanstack/react-query";
import { commands, type LiveServer, type ServerKey } from "../../../bindings";
import { announce, announceFailure } from "../../../lib/announce";
import { refresh } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { formatDuration } from "../../../lib/format/quantities";
import { useProject } from "../../../lib/navigation/scope";
import { addRules, removeRules, useRules } from "../../../lib/rules/changes";

/** Memory, idle time and the files on disk change with no event. */
const POLL_MS = 3000;

export function useLiveServers() {
  const project = useProject();
  return useQuery({
    queryKey: keys.summaries("liveServers", project),
    queryFn: () => dataOf(commands.liveServers({ project, since: null, lastCall: null })),
    refetchInterval: ({ state }) => (state.data?.length ? POLL_MS : false),
  });
}

/** The workbench's own process is no client's. */
export function useLiveOf({ name, project }: ServerKey) {
  const shown = useProject();
  const isOf = (live: LiveServer) =>
    live.server === name &&
    live.client !== "scry" &&
    (project === null || project === shown || project === live.project);
  return useLiveServers().data?.filter(isOf) ?? [];
}

/** Null if none of them has a process in sight. */
export const memoryOf = (servers: LiveServer[]) =>
  servers.reduce<number | null>(
    (sum, { memoryBytes }) => (memoryBytes === null ? sum : (sum ?? 0) + memoryBytes),
    null,
  );

/** In whole seconds, since it is read every few. */
export function formatIdle(ms: number | null): string {
  if (!ms) return "busy";
  return ms < 59_500 ? `${Math.round(ms / 1000)} s` : formatDuration(ms);
}

export function useKeepAlive(server: string) {
  const { data } = useRules();
  const rules =
    data?.rules.filter((rule) => rule.server === server && rule.action.kind === "keep-alive") ?? [];
  const action = { kind: "keep-alive" as const, watch: [] };
  const turnOn = () => addRules([{ server, tool: null, when: null, action, forMs: null, advice: null }]);
  const ids = rules.map(({ id }) => id);
  const turnOff = () => removeRules(ids, `\`${server}\` is no longer kept alive`);
  return { rules, isOn: rules.length > 0, isKnown: data !== undefined, turnOn, turnOff };
}

/** Turns keep-alive on first if it is off, so a control that can do that must say so. */
export function useRestart(server: string) {
  const { isOn, turnOn } = useKeepAlive(server);
  const mutationKey = ["restart", server];
  const { mutate } = useMutation({
    mutationKey,
    async mutationFn() {
      if (!isOn) await turnOn();
      const { summary, connections } = await dataOf(commands.restartLiveServer(server));
      const causes = new Set(connections.flatMap(({ cause }) => cause ?? []));
      const sentences = [...causes].map((cause) => cause.replace(/^[a-z]/, (first) => first.toUpperCase()));
      announce([summary, ...sentences].join("\n"), { failed: causes.size > 0 });
    },
    onError: announceFailure(`restart ${server}`),
    onSettled: refresh,
  });
  return { restart: () => mutate(), isRestarting: useIsMutating({ mutationKey }) > 0, isKeptAlive: isOn };
}
