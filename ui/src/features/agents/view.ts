import { create } from "zustand";
import type { FilterEdit, ToolUse } from "../../bindings";
import { dropTyping } from "../../components/filter/typing";
import { announceFailure } from "../../lib/announce";
import { editFilter } from "../../lib/filter";
import { showAllCalls, toolKey } from "../../lib/navigation/links";
import {
  type NavigateOptions,
  onLinkTo,
  paramsOf,
  setParams,
  useLocation,
} from "../../lib/navigation/location";
import { currentScope } from "../../lib/navigation/scope";
import type { ParamsOf } from "../../lib/navigation/screens";
import type { Stretch } from "./waterfall/lanes";

interface AgentsView {
  /** The listing in which a turn was chosen. In another it stays chosen only if it is listed. */
  chosen: { turn: number | null; listing: string } | null;
  /** Null fits the whole turn, also while it grows. */
  zoom: Stretch | null;
}

/** Outlives the screen, so that a look at a call in Traffic does not lose the zoom. */
export const useAgentsView = create<AgentsView>(() => ({ chosen: null, zoom: null }));

export const FILTER_KEY = "agents";

onLinkTo("agents", () => {
  useAgentsView.setState({ chosen: null });
  dropTyping(FILTER_KEY);
});
useLocation.subscribe(({ screens }, before) => {
  if (screens.agents.params.turn !== before.screens.agents.params.turn) setZoom(null);
});

export function currentListing() {
  const [{ project, since }, { filter }] = [currentScope(), paramsOf("agents")];
  return JSON.stringify([project, since, filter]);
}

export function selectTurn(turn: number | null, options?: NavigateOptions) {
  useAgentsView.setState({ chosen: { turn, listing: currentListing() } });
  if (turn !== paramsOf("agents").turn) setParams("agents", { turn, lane: null, tool: null }, options);
}

export function setFilter(filter: string, options: NavigateOptions = { push: true }) {
  setParams("agents", { filter }, options);
}

/** Another order is read from its top. */
export function setOrder(order: Partial<Pick<ParamsOf<"agents">, "sort" | "descending">>) {
  setParams("agents", { ...order, turn: null, lane: null, tool: null }, { push: true });
}

export const selectLane = (lane: string) => setParams("agents", { lane, tool: null });
export const selectTool = (tool: string) => setParams("agents", { tool });
export const setZoom = (zoom: Stretch | null) => useAgentsView.setState({ zoom });

type Opened = Pick<Partial<ParamsOf<"traffic">>, "call" | "panel">;

/** Opens Traffic on some of a turn's calls, in the order in which they were made. */
export function showInTraffic(query: string, edit?: FilterEdit, opened: Opened = {}) {
  const show = (filter: string) => showAllCalls(filter, { descending: false, ...opened });
  if (edit) editFilter(query, edit).then(show, announceFailure("show the calls"));
  else show(query);
}

export const FAILED: FilterEdit = { do: "term", key: "status", value: "error" };

/**
 * Built-in tools have no record in Traffic, so a mark with only those selects its row instead.
 * Too many calls to name are found by their time, among those that `within` matches.
 */
export function openTools(tools: ToolUse[], within = "", panel: Opened["panel"] = null) {
  const ids = tools.flatMap((tool) => tool.callId ?? []);
  const first = tools.find((tool) => tool.callId !== null) ?? tools[0];
  if (first) selectTool(toolKey(first));
  if (ids.length > 0)
    showInTraffic("", { do: "calls", ids, within }, ids.length === 1 ? { call: ids[0], panel } : {});
}
