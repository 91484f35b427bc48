import { create } from "zustand";
import type { ToolUse } from "../../bindings";
import { showAllCalls, toolKey } from "../../lib/navigation/links";
import { onLinkTo, paramsOf, setParams, useLocation } from "../../lib/navigation/location";
import { currentScope } from "../../lib/navigation/scope";
import type { Stretch } from "./waterfall/lanes";

interface AgentsView {
  /** The listing in which a turn was chosen. In another it stays chosen only if it is listed. */
  chosen: { turn: number | null; listing: string } | null;
  /** Null fits the whole turn, also while it grows. */
  zoom: Stretch | null;
}

/** Outlives the screen, so that a look at a call in Traffic does not lose the zoom. */
export const useAgentsView = create<AgentsView>(() => ({ chosen: null, zoom: null }));

onLinkTo("agents", () => useAgentsView.setState({ chosen: null }));
useLocation.subscribe(({ screens }, before) => {
  if (screens.agents.params.turn !== before.screens.agents.params.turn) setZoom(null);
});

export const listingOf = (project: string | null, since: string | null, search: string) =>
  JSON.stringify([project, since, search]);

export function selectTurn(turn: number | null) {
  const { project, since } = currentScope();
  const now = paramsOf("agents");
  useAgentsView.setState({ chosen: { turn, listing: listingOf(project, since, now.search) } });
  if (turn !== now.turn) setParams("agents", { turn, lane: null, tool: null });
}

export const selectLane = (lane: string) => setParams("agents", { lane, tool: null });
export const selectTool = (tool: string) => setParams("agents", { tool });
export const setZoom = (zoom: Stretch | null) => useAgentsView.setState({ zoom });

/** Opens Traffic on some of a turn's calls, in the order in which they were made. */
export const showInTraffic = (query: string, call: number | null = null) =>
  showAllCalls(query, { descending: false, call });

/** As many as fit in one term of a filter. */
const MAX_IDS = 100;

/**
 * Built-in tools have no record in Traffic, so a mark with only those selects its row instead.
 * Too many calls to name are found by their time, among those that `within` matches.
 */
export function openTools(tools: ToolUse[], within = "") {
  const ids = tools.flatMap((tool) => tool.callId ?? []);
  const first = tools.find((tool) => tool.callId !== null) ?? tools[0];
  if (first) selectTool(toolKey(first));
  if (!first || ids.length === 0) return;
  const end = new Date(Date.parse((tools.at(-1) ?? first).startedAt) + 1).toISOString();
  const query =
    ids.length > MAX_IDS ? `${within} since:${first.startedAt} until:${end}` : `id:${ids.join(",")}`;
  showInTraffic(query, ids.length === 1 ? ids[0] : null);
}
