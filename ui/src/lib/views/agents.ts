import { create } from "zustand";
import { type Call, commands, type ToolUse } from "../../bindings";
import { announce, announceFailure } from "../announce";
import { dataOf } from "../data/ipc";
import { goTo, useWorkspace } from "../workspace";
import { selectCall, setFilter, useTrafficView } from "./traffic";

export interface Stretch {
  from: number;
  to: number;
}

interface AgentsView {
  search: string;
  turn: number | null;
  /** The listing in which the turn was chosen. In another it stays chosen only if it is listed. */
  chosenIn: string;
  lane: string | null;
  tool: string | null;
  /** Null fits the whole turn, also while it grows. */
  zoom: Stretch | null;
}

const WHOLE_TURN = { lane: null, tool: null, zoom: null };

/** Outlives the screen, so that a look at a call in Traffic loses neither the turn nor the zoom. */
export const useAgentsView = create<AgentsView>(() => ({
  search: "",
  turn: null,
  chosenIn: "",
  ...WHOLE_TURN,
}));

export const listingOf = (project: string | null, since: string | null, search: string) =>
  JSON.stringify([project, since, search]);

export function selectTurn(turn: number | null) {
  const { project, since } = useWorkspace.getState();
  useAgentsView.setState((view) => ({
    turn,
    chosenIn: listingOf(project, since, view.search),
    ...(turn === view.turn ? {} : WHOLE_TURN),
  }));
}

export const selectLane = (lane: string) => useAgentsView.setState({ lane, tool: null });
export const selectTool = (tool: string) => useAgentsView.setState({ tool });
export const setZoom = (zoom: Stretch | null) => useAgentsView.setState({ zoom });

/** The tool-use id comes first, because it stays when the wire's record replaces a transcript's. */
export const toolKey = ({ toolUseId, callId }: Pick<ToolUse, "toolUseId" | "callId">) =>
  toolUseId ?? `call ${callId}`;

/** Opens Agents on the turn that made a call, with that call selected. */
export function showInAgents({ id, turnId, toolUseId }: Call) {
  useAgentsView.setState({ search: "" });
  selectTurn(turnId);
  selectTool(toolKey({ toolUseId, callId: id }));
  goTo("agents");
}

/** Opens Agents on the latest turn of a session. */
export function showSession(session: string) {
  useAgentsView.setState({ search: session, turn: null, ...WHOLE_TURN });
  goTo("agents");
}

/** A turn can begin before the time range, or use a server that runs elsewhere. The view widens to hold it. */
async function widenFor(query: string) {
  const { project, since, pausedAt } = useWorkspace.getState();
  const scopes = [
    { project, since, lastCall: pausedAt },
    { project, since, lastCall: null },
    { project, since: null, lastCall: null },
    { project: null, since: null, lastCall: null },
  ];
  const counts = await Promise.all(scopes.map((scope) => dataOf(commands.countCalls(query, scope, null))));
  const scope = scopes[counts.findIndex(({ matching }) => matching === counts.at(-1)?.matching)];
  if (!scope || scope === scopes[0]) return;
  useWorkspace.setState({ project: scope.project, since: scope.since, pausedAt: scope.lastCall });
  announce("Widened the view to hold all of these calls");
}

/** Opens Traffic on some of a turn's calls, in the order in which they were made. */
export function showInTraffic(query: string, open: number | null = null) {
  Promise.all([widenFor(query), setFilter(query)]).then(() => {
    useTrafficView.setState({ order: { sort: "time", descending: false } });
    selectCall(open);
    goTo("traffic");
  }, announceFailure("show the calls"));
}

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
