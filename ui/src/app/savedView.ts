// The screen, its filter and selection, the scope and the layout, kept in the data directory between starts.

import { commands, events } from "../bindings";
import { announce } from "../lib/announce";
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
export type SavedView = Omit<Location, "screen"> & { screen: ScreenId | null; isProjectGone?: boolean };

const CRASHED =
  "The app crashed and has started again. Text that you had not saved or sent is gone. Recording went on.";

/** How often in a row the page's process has died, which Rust says when it loads the page again. */
function takeCrashes() {
  const crashes = Number(new URLSearchParams(window.location.search).get("crashes"));
  if (crashes > 0) window.history.replaceState(null, "", window.location.pathname);
  return crashes;
}

let hadScreen = false;

/** The filters that the file has, and those that a deletion has taken out of it. */
let savedFilters: string[] = [];
let forgottenFilters: string[] = [];

const readFile = async () => JSON.parse(await dataOf(commands.loadViewState()).catch(() => "{}"));

const filtersOf = (screens: Location["screens"]) =>
  Object.values(screens).flatMap(({ params }) => ("filter" in params && params.filter) || []);

/** Also brings the layout back. */
export async function loadSavedView(): Promise<SavedView> {
  const raw = await readFile();
  const crashes = takeCrashes();
  if (crashes > 0) announce(CRASHED, { failed: true });
  // What was open may be the cause.
  const location = readLocation(crashes > 1 ? { scope: raw.scope } : raw);
  savedFilters = filtersOf(location.screens);
  hadScreen = raw.screen === location.screen;
  useLayouts.setState(isRecord(raw.layout) ? raw.layout : {});
  useRangeChoice.setState({ isUsers: isSince(raw.scope?.since) });
  return {
    ...location,
    screen: hadScreen ? location.screen : null,
    isProjectGone: raw.isProjectGone === true,
  };
}

/** A resource's address may hold a secret. */
function withoutAddress({ params, override }: Location["screens"]["servers"]) {
  const isAddress = params.kind === "resource" || params.kind === "template";
  return { params: isAddress ? { ...params, item: null } : params, override };
}

function currentView() {
  const { screen, scope, screens } = useLocation.getState();
  return {
    screen: hadScreen || history.length > 1 ? screen : undefined,
    scope: { ...scope, since: useRangeChoice.getState().isUsers ? scope.since : undefined },
    screens: { ...screens, servers: withoutAddress(screens.servers) },
    layout: useLayouts.getState(),
  };
}

/** Deleting calls, here or on the command line, drops the file's screens. A filter that is still shown must stay out. */
async function writeFile() {
  if (savedFilters.length > 0 && !(await readFile()).screens) forgottenFilters.push(...savedFilters);
  const view = currentView();
  savedFilters = filtersOf(view.screens);
  forgottenFilters = forgottenFilters.filter((old) => savedFilters.some((filter) => filter.includes(old)));
  const quotesForgotten = (filter: string) => forgottenFilters.some((old) => filter.includes(old));
  await commands.saveViewState(
    JSON.stringify(view, (key, value) => (key === "filter" && quotesForgotten(value) ? "" : value)),
  );
}

/** Saves with each change rather than on exit, which a logout or a crash skips. */
export function keepSaving() {
  // Rust logs a failure, and the next change tries again.
  const save = coalesce(writeFile, () => REST_MS);
  for (const store of [useLocation, useLayouts, useRangeChoice]) store.subscribe(save);
  // A new rule may hide part of a filter, and one may have come while the app was closed.
  void events.rulesChanged.listen(save);
  setTimeout(save, FIRST_SAVE_MS);
}
