// Starting, calling and repeating. It lives outside the screen, so that a file watch works from any screen.

import { create } from "zustand";
import { type BenchView, commands, events, type HandCall, type Handshake, type ServerKey } from "../bindings";
import { announceFailure } from "../components/announce";
import { queryClient } from "../data/client";
import { coalesce } from "../data/coalesce";
import { dataOf } from "../data/ipc";
import { deskOf, idOf, timeoutOf, updateDesk } from "./desk";

/** An edit during a call, or this soon after it, may be the tool's own doing. */
const OWN_EDITS_MS = 700;

export const useBenches = create<Record<string, BenchView>>(() => ({}));
export const useBench = (key: ServerKey) => useBenches((benches) => benches[idOf(key)]);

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

export const refreshListing = () => queryClient.invalidateQueries({ queryKey: ["serverListing"] });

/** Runs `attempt`, and shows its failure with the server. */
async function onBehalfOf<Result>(key: ServerKey, attempt: () => Promise<Result>) {
  updateDesk(key, { problem: null });
  try {
    return await attempt();
  } catch (error) {
    updateDesk(key, { problem: error instanceof Error ? error.message : String(error) });
    void refreshListing();
    return undefined;
  }
}

async function readViews() {
  const before = useBenches.getState();
  const views = await commands.benchViews();
  useBenches.setState(Object.fromEntries(views.map((view) => [idOf(view.key), view])), true);
  for (const { key, command, edits, phase } of views) {
    const edited = edits > (before[idOf(key)]?.edits ?? edits);
    if (edited && phase.is !== "stopped" && !isOwnEdit(idOf(key))) void restartAndRepeat(key, command);
  }
}

export async function followBenches() {
  await events.benchChanged.listen(coalesce(readViews, () => 0));
}

interface StartExtras {
  values?: Record<string, string>;
  /** Used unless the user has chosen an era or a handshake. */
  recorded?: Handshake | null;
}

/** `shown` is the command as the user saw it. Returns whether the server runs. */
export async function startServer(key: ServerKey, shown: string, { values, recorded }: StartExtras = {}) {
  const { settings, hasValues } = deskOf(key);
  const options = {
    era: settings.era,
    handshake: settings.handshake ?? (settings.era === "auto" ? (recorded ?? null) : null),
    roots: settings.roots.split("\n").flatMap((line) => line.trim() || []),
    timeoutSeconds: timeoutOf(settings) ?? 60,
    attended: true,
  };
  updateDesk(key, { missing: [], hasValues: hasValues || values !== undefined });
  const result = await onBehalfOf(key, () =>
    dataOf(commands.startServer(key, shown, options, values ?? null)),
  );
  if (result?.is === "needs_values") updateDesk(key, { missing: result.names });
  return result?.is === "running";
}

export function stopServer(key: ServerKey) {
  dataOf(commands.stopServer(key)).catch(announceFailure(`stop ${key.name}`));
}

export async function askForValuesAgain(key: ServerKey, shown: string) {
  await onBehalfOf(key, () => dataOf(commands.forgetValues(key)));
  await startServer(key, shown);
}

export function watchFiles(key: ServerKey, on: boolean) {
  void onBehalfOf(key, () => dataOf(commands.watchServer(key, on)));
}

export type Draft = Pick<HandCall, "kind" | "subject" | "arguments" | "asTask">;

export async function sendCall(key: ServerKey, slot: string, draft: Draft, { compare = false } = {}) {
  const { settings, results } = deskOf(key);
  const { meta, reveal } = settings;
  const call = { ...draft, meta, reveal, timeoutSeconds: timeoutOf(settings) ?? 60 };
  const calling = { slot, loggedBefore: useBenches.getState()[idOf(key)]?.logged ?? 0 };
  const before = compare ? results[slot]?.outcome : undefined;
  updateDesk(key, { calling, last: { slot, call } });
  suspectUntil.set(idOf(key), Number.POSITIVE_INFINITY);
  const result = await onBehalfOf(key, async () => {
    const outcome = await dataOf(commands.sendCall(key, call));
    const diff = before && (await dataOf(commands.compareOutcomes(before, outcome)));
    return { outcome, diff, loggedBefore: calling.loggedBefore };
  });
  // A later call has taken this one's place.
  if (deskOf(key).calling !== calling) return;
  suspectUntil.set(idOf(key), Date.now() + OWN_EDITS_MS);
  updateDesk(key, { calling: null, results: { ...deskOf(key).results, ...(result && { [slot]: result }) } });
}

export async function restartAndRepeat(key: ServerKey, shown: string) {
  // The restart cancels a call under way, and that must not become the result to compare with.
  updateDesk(key, { calling: null });
  suspectUntil.delete(idOf(key));
  const runs = await startServer(key, shown);
  const { last, chosen } = deskOf(key);
  if (!runs || !last) return;
  const { kind } = last.call;
  updateDesk(key, { kind, chosen: { ...chosen, [kind]: last.slot.slice(kind.length + 1) } });
  await sendCall(key, last.slot, last.call, { compare: true });
}
