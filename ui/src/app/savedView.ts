// The screen, its filter and selection, the scope and the layout, kept in the data directory between starts.

import { commands, events } from "../bindings";
import { coalesce } from "../lib/data/coalesce";
import { dataOf } from "../lib/data/ipc";
import { useLayouts } from "../lib/layout";
import { history, type Location, readLocation, useLocation } from "../lib/navigation/location";
import { isSince } from "../lib/navigation/ranges";
import { useRangeChoice } from "../lib/navigation/scope";
import type { ScreenId } from "../lib/navigation/screens";
import { isRecord } from "../lib/params";

const REST_MS = 300;
/** After the first screen has been drawn. */
const FIRST_SAVE_MS = 1000;

/** Scry's own choice of a first screen is not kept: Setup, say, is needless once there are calls. */
export type SavedView = Omit<Location, "screen"> & { screen: ScreenId | null };

let hadScreen = false;

/** Also brings the layout back. */
export async function loadSavedView(): Promise<SavedView> {
  const raw = JSON.parse(await dataOf(commands.loadViewState()).catch(() => "{}"));
  const location = readLocation(raw);
  hadScreen = raw.screen === location.screen;
  useLayouts.setState(isRecord(raw.layout) ? raw.layout : {});
  useRangeChoice.setState({ isUsers: isSince(raw.scope?.since) });
  return { ...location, screen: hadScreen ? location.screen : null };
}

function currentView() {
  const { screen, scope, screens } = useLocation.getState();
  return {
    screen: hadScreen || history.length > 1 ? screen : undefined,
    scope: { ...scope, since: useRangeChoice.getState().isUsers ? scope.since : undefined },
    screens,
    layout: useLayouts.getState(),
  };
}

/** Saves with each change rather than on exit, which a logout or a crash skips. */
export function keepSaving() {
  // Rust logs a failure, and the next change tries again.
  const save = coalesce(
    () => commands.saveViewState(JSON.stringify(currentView())),
    () => REST_MS,
  );
  for (const store of [useLocation, useLayouts, useRangeChoice]) store.subscribe(save);
  // A new rule may hide part of a filter, and one may have come while the app was closed.
  void events.rulesChanged.listen(save);
  setTimeout(save, FIRST_SAVE_MS);
}
