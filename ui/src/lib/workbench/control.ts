// Starting, calling and repeating. It lives outside the screen, so that a file watch works from any screen.

import { create } from "zustand";
import {
  type BenchKey,
  type BenchView,
  commands,
  events,
  type Item,
  type ItemKind,
  type ServerKey,
  type SessionOptions,
} from "../../bindings";
import { announceFailure } from "../announce";
import { queryClient } from "../data/client";
import { coalesce } from "../data/coalesce";
import { dataOf } from "../data/ipc";
import { keys } from "../data/keys";
import { shownValue } from "../schema/draft";
import { KINDS, schemaOf, subjectOf } from "./kinds";
import { idOf, slotOf, timeoutOf, updateWorkbench, workbenchOf } from "./state";

/** An edit during a call, or this soon after it, may be the tool's own doing. */
const OWN_EDITS_MS = 700;

export const useServerStatuses = create<Record<string, BenchView>>(() => ({}));
export const useServerStatus = (key: BenchKey) => useServerStatuses((statuses) => statuses[idOf(key)]);

const suspectUntil = new Map<string, number>();
const lastEditWasSuspect = new Set<string>();

/** A second suspect edit in a row restarts nothing, or a tool that writes code would be repeated for ever. */
function isOwnEdit(id: string): boolean {
  const isSuspect = Date.now() < (suspectUntil.get(id) ?? 0);
  const isSecond = isSuspect && lastEditWasSuspect.has(id);
  if (isSuspect) lastEditWasSuspect.add(id);
  else lastEditWasSuspect.delete(id);
  return isSecond;
}

export const refreshListing = () =>
  queryClient.invalidateQueries({ queryKey: keys.configs("serverListing") });

/** Runs `attempt`, and shows its failure with the server. */
async function onBehalfOf<Result>(key: ServerKey, attempt: () => Promise<Result>) {
  updateWorkbench(key, { problem: null });
  try {
    return await attempt();
  } catch (error) {
    updateWorkbench(key, { problem: error instanceof Error ? error.message : String(error) });
    void refreshListing();
    return undefined;
  }
}

async function readViews() {
  const before = useServerStatuses.getState();
  const views = await commands.benchViews();
  useServerStatuses.setState(Object.fromEntries(views.map((view) => [idOf(view.key), view])), true);
  for (const { key, command, edits, phase } of views) {
    const edited = edits > (before[idOf(key)]?.edits ?? edits);
    if (edited && phase.is !== "stopped" && !isOwnEdit(idOf(key))) void restartAndRepeat(key, command);
  }
}

export async function followWorkbench() {
  await events.benchChanged.listen(coalesce(readViews, () => 0));
}

/** As the Connection tab has them. */
export function optionsOf(key: ServerKey): SessionOptions {
  const { settings } = workbenchOf(key);
  return {
    era: settings.era,
    handshake: settings.handshake,
    roots: settings.roots.split("\n").flatMap((line) => line.trim() || []),
    timeoutSeconds: timeoutOf(settings) ?? 60,
    attended: true,
  };
}

/** Starts or restarts. `shown` is the command as the user saw it. Returns whether the server runs. */
export async function startServer(
  key: ServerKey,
  shown: string,
  { values }: { values?: Record<string, string> } = {},
) {
  // A restart cancels a call under way, and that must not become the result to compare with.
  const hasValues = workbenchOf(key).hasValues || values !== undefined;
  updateWorkbench(key, { missing: [], hasValues, calling: null, unrepeated: null });
  suspectUntil.delete(idOf(key));
  const result = await onBehalfOf(key, () =>
    dataOf(commands.startServer(key, shown, optionsOf(key), values ?? null)),
  );
  if (result?.is === "needs_values") updateWorkbench(key, { missing: result.names });
  return result?.is === "running";
}

export function stopServer(key: BenchKey) {
  dataOf(commands.stopServer(key)).catch(announceFailure(`stop ${key.name}`));
}

export async function askForValuesAgain(key: ServerKey, shown: string) {
  await onBehalfOf(key, () => dataOf(commands.forgetValues(key)));
  await startServer(key, shown);
}

export function watchFiles(key: ServerKey, on: boolean) {
  void onBehalfOf(key, () => dataOf(commands.watchServer(key, on)));
}

interface Sending {
  compare?: boolean;
  /** The user did not ask for this very call, so it is held back unless its tool is read-only. */
  isRepeat?: boolean;
}

/** Sends what the form of `item` shows. */
export async function sendCall(
  key: ServerKey,
  kind: ItemKind,
  item: Item,
  { compare, isRepeat }: Sending = {},
) {
  const { settings, results, drafts, chosen, calling: busy } = workbenchOf(key);
  if (busy) return;
  const slot = slotOf(kind, item.id);
  const value = shownValue(drafts[slot], schemaOf(kind, item));
  const call = {
    kind,
    subject: subjectOf(kind, item, value),
    arguments: value,
    asTask: item.needsTask,
    meta: settings.meta,
    reveal: settings.reveal,
    timeoutSeconds: timeoutOf(settings) ?? 60,
  };
  const calling = { slot, loggedBefore: useServerStatuses.getState()[idOf(key)]?.logged ?? 0 };
  const before = compare ? results[slot]?.outcome : undefined;
  updateWorkbench(key, {
    calling,
    kind,
    chosen: { ...chosen, [kind]: item.id },
    last: { kind, id: item.id },
    unrepeated: null,
  });
  suspectUntil.set(idOf(key), Number.POSITIVE_INFINITY);
  const result = await onBehalfOf(key, async () => {
    const outcome = await dataOf((isRepeat ? commands.repeatCall : commands.sendCall)(key, call));
    if (!outcome) return null;
    const diff = before && (await dataOf(commands.compareOutcomes(before, outcome)));
    return { outcome, diff, loggedBefore: calling.loggedBefore };
  });
  // A restart has ended this call.
  if (workbenchOf(key).calling !== calling) return;
  suspectUntil.set(idOf(key), result ? Date.now() + OWN_EDITS_MS : 0);
  updateWorkbench(key, {
    calling: null,
    unrepeated: result === null ? slot : null,
    results: { ...workbenchOf(key).results, ...(result && { [slot]: result }) },
  });
}

/** A call that the user has cancelled is not repeated. */
export function cancelCall(key: ServerKey) {
  updateWorkbench(key, { last: null });
  void commands.cancelCall(key);
}

export async function restartAndRepeat(key: ServerKey, shown: string) {
  const runs = await startServer(key, shown);
  const { last } = workbenchOf(key);
  if (!runs || !last) return;
  const item = await onBehalfOf(key, () => dataOf(commands.findItem(key, last.kind, last.id)));
  if (item) await sendCall(key, last.kind, item, { compare: true, isRepeat: true });
  if (item === null) {
    const problem = `The server no longer lists the ${KINDS[last.kind].noun} \`${last.id}\`, so nothing was repeated.`;
    updateWorkbench(key, { last: null, problem });
  }
}
