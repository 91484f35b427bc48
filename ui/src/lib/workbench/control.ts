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
  type StartResult,
} from "../../bindings";
import { announceFailure, messageOf } from "../announce";
import { queryClient } from "../data/client";
import { coalesce } from "../data/coalesce";
import { dataOf } from "../data/ipc";
import { keys } from "../data/keys";
import { shownValue } from "../schema/draft";
import { KINDS, schemaOf, subjectOf } from "./kinds";
import { browse, idOf, slotOf, timeoutOf, updateWorkbench, workbenchOf } from "./state";

export const useServerStatuses = create<Record<string, BenchView>>(() => ({}));
export const useServerStatus = (key: BenchKey) => useServerStatuses((statuses) => statuses[idOf(key)]);

export const refreshListing = () =>
  queryClient.invalidateQueries({ queryKey: keys.configs("serverListing") });

/** Runs `attempt`, and shows its failure with the server. */
async function onBehalfOf<Result>(key: ServerKey, attempt: () => Promise<Result>) {
  updateWorkbench(key, { problem: null });
  try {
    return await attempt();
  } catch (error) {
    updateWorkbench(key, { problem: messageOf(error) });
    void refreshListing();
    return undefined;
  }
}

async function readViews() {
  const before = useServerStatuses.getState();
  const views = await commands.benchViews();
  useServerStatuses.setState(Object.fromEntries(views.map((view) => [idOf(view.key), view])), true);
  for (const { key, command, edits } of views) {
    if (edits > (before[idOf(key)]?.edits ?? edits)) void restartAndRepeat(key, command);
  }
}

export async function followWorkbench() {
  const read = coalesce(readViews, () => 0);
  await events.benchChanged.listen(read);
  // Servers go on running while the page is loaded again.
  read();
}

/** As the Options tab has them. */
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

/** Runs a command that starts the server, and does what its result calls for. */
async function start(key: ServerKey, command: () => Promise<StartResult>) {
  // A restart cancels a call under way, and that must not become the result to compare with.
  updateWorkbench(key, { missing: [], calling: null, unrepeated: null });
  const result = await onBehalfOf(key, command);
  if (result?.is === "needs_values") updateWorkbench(key, { missing: result.names });
  if (result?.is === "repeatable")
    await sendCall(key, result.kind, result.item, { compare: true, isRepeat: true });
  if (result?.is === "unlisted") {
    const { kind, id } = result.last;
    updateWorkbench(key, {
      problem: `The server no longer lists the ${KINDS[kind].noun} \`${id}\`, so nothing was repeated.`,
    });
  }
}

/** Starts or restarts. `shown` is the command as the user saw it. */
export function startServer(
  key: ServerKey,
  shown: string,
  { values }: { values?: Record<string, string> } = {},
) {
  if (values) updateWorkbench(key, { hasValues: true });
  return start(key, () => dataOf(commands.startServer(key, shown, optionsOf(key), values ?? null)));
}

export const restartAndRepeat = (key: ServerKey, shown: string) =>
  start(key, () => dataOf(commands.restartServer(key, shown, optionsOf(key))));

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
  const { settings, results, drafts, calling: busy } = workbenchOf(key);
  if (busy) return;
  const slot = slotOf(kind, item.id);
  const value = shownValue(drafts[slot], schemaOf(kind, item));
  const call = {
    kind,
    id: item.id,
    subject: subjectOf(kind, item, value),
    arguments: value,
    asTask: item.needsTask,
    meta: settings.meta,
    reveal: settings.reveal,
    timeoutSeconds: timeoutOf(settings) ?? 60,
  };
  const calling = { slot, loggedBefore: useServerStatuses.getState()[idOf(key)]?.logged ?? 0 };
  const before = compare ? results[slot]?.outcome : undefined;
  updateWorkbench(key, { calling, unrepeated: null });
  browse(key, kind, item.id);

  const result = await onBehalfOf(key, async () => {
    const outcome = await dataOf((isRepeat ? commands.repeatCall : commands.sendCall)(key, call));
    if (!outcome) return null;
    const diff = before && (await dataOf(commands.compareOutcomes(before, outcome)));
    return { outcome, diff, loggedBefore: calling.loggedBefore };
  });
  // A restart has ended this call.
  if (workbenchOf(key).calling !== calling) return;

  updateWorkbench(key, {
    calling: null,
    unrepeated: result === null ? slot : null,
    results: { ...workbenchOf(key).results, ...(result && { [slot]: result }) },
  });
}
