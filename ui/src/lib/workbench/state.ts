// What the user has chosen and typed for each server. It outlives the screen, and is never saved.

import { create } from "zustand";
import type { BenchKey, CallResult, Comparison, Era, Handshake, ItemKind, ServerKey } from "../../bindings";
import { type NavigateOptions, paramsOf, setParams } from "../navigation/location";
import type { ServerTab } from "../navigation/screens";
import type { Draft } from "../schema/draft";

export interface Settings {
  era: Era;
  handshake: Handshake | null;
  /** One on each line. */
  roots: string;
  timeout: string;
  meta: string;
  reveal: boolean;
}

export interface ShownResult {
  outcome: CallResult;
  /** Against the result before it, after a restart and repeat. */
  diff?: Comparison;
  /** The server's count of log lines when the call was sent. */
  loggedBefore: number;
}

export interface WorkbenchState {
  settings: Settings;
  /** Variables that the last start had no value for. */
  missing: string[];
  hasValues: boolean;
  /** Why the last thing asked for could not be tried. */
  problem: string | null;
  /** These two are where it was last left. The location has them for the server that is shown. */
  kind: ItemKind;
  chosen: Partial<Record<ItemKind, string>>;
  /** These two are by `slotOf`. */
  drafts: Record<string, Draft>;
  results: Record<string, ShownResult>;
  calling: { slot: string; loggedBefore: number } | null;
  /** The slot whose repeat was held back, because its tool may write. */
  unrepeated: string | null;
}

const UNTOUCHED: WorkbenchState = {
  settings: { era: "auto", handshake: null, roots: "", timeout: "60", meta: "", reveal: false },
  missing: [],
  hasValues: false,
  problem: null,
  kind: "tool",
  chosen: {},
  drafts: {},
  results: {},
  calling: null,
  unrepeated: null,
};

export const idOf = ({ name, project, replays = false }: BenchKey) =>
  JSON.stringify([name, project, replays]);
export const slotOf = (kind: ItemKind, id: string) => `${kind} ${id}`;

const useWorkbenches = create<Record<string, WorkbenchState>>(() => ({}));

export const workbenchOf = (key: BenchKey) => useWorkbenches.getState()[idOf(key)] ?? UNTOUCHED;
export const useWorkbench = (key: BenchKey) =>
  useWorkbenches((workbenches) => workbenches[idOf(key)] ?? UNTOUCHED);

export function updateWorkbench(key: BenchKey, change: Partial<WorkbenchState>) {
  useWorkbenches.setState({ [idOf(key)]: { ...workbenchOf(key), ...change } });
}

export function timeoutOf({ timeout }: Settings): number | null {
  return /^[1-9]\d{0,5}$/.test(timeout.trim()) ? Number(timeout) : null;
}

/** Shows one of a server's lists, by default on the item that was last chosen in it. */
export function browse(
  key: ServerKey,
  kind: ItemKind,
  item = workbenchOf(key).chosen[kind],
  options?: NavigateOptions,
) {
  updateWorkbench(key, { kind, chosen: { ...workbenchOf(key).chosen, [kind]: item } });
  const { server, serverProject } = paramsOf("servers");
  if (server === key.name && serverProject === key.project)
    setParams("servers", { kind, item: item ?? null }, options);
}

/** The parameters that choose a server. What was chosen within the one before means nothing in it. */
export const choiceOf = ({ name, project }: ServerKey) => ({
  server: name,
  serverProject: project,
  connection: null,
  kind: null,
  item: null,
});

export const selectServer = (key: ServerKey, options?: NavigateOptions) =>
  setParams("servers", { ...choiceOf(key), pane: "server" }, options);
export const showTab = (tab: ServerTab) => setParams("servers", { tab }, { push: true });
