// The router's location: the screen, its parameters, and the project and range. It is read straight from the
// history, so that a change shows in the same event, and a text field can be bound to a parameter.

import { createMemoryHistory, defaultParseSearch, defaultStringifySearch } from "@tanstack/react-router";
import { create } from "zustand";
import { flag, isRecord, readAll, text } from "../params";
import { isSince, type Since } from "./ranges";
import { type ParamsOf, SCREEN_IDS, SCREEN_PARAMS, type ScreenId } from "./screens";

/** What the top bar chooses. */
export interface ChosenScope {
  /** A folder, or null for all projects. */
  project: string | null;
  since: Since;
  /** Whether the calls that Scry made itself are left out. */
  withoutOwn: boolean;
}

/** Where one screen differs from the top bar's choice, for a link's or a panel's sake. */
export type Override = Partial<ChosenScope>;

type Screens = { [Screen in ScreenId]: { params: ParamsOf<Screen>; override: Override } };

export interface Location {
  screen: ScreenId;
  scope: ChosenScope;
  /** Each screen as it was last left, so that the sidebar leads back to that. */
  screens: Screens;
}

const SCOPE = {
  project: text(null),
  since: (raw: unknown): Since => (isSince(raw) ? raw : "3h"),
  withoutOwn: flag(false),
};

function readOverride(raw: unknown): Override {
  const given = isRecord(raw) ? raw : {};
  return Object.fromEntries(
    Object.entries(readAll(SCOPE, given)).filter(([name, value]) => given[name] === value),
  );
}

/** Of whatever shape `raw` has. */
export function readLocation(raw: unknown): Location {
  const { screen, scope, screens } = isRecord(raw) ? raw : {};
  const readScreen = (id: ScreenId) => {
    const { params, override } = isRecord(screens) && isRecord(screens[id]) ? screens[id] : {};
    return [id, { params: readAll(SCREEN_PARAMS[id], params), override: readOverride(override) }];
  };
  return {
    screen: SCREEN_IDS.find((id) => id === screen) ?? "traffic",
    scope: readAll(SCOPE, scope),
    screens: Object.fromEntries(SCREEN_IDS.map(readScreen)),
  };
}

function hrefOf({ screen, scope, screens }: Location) {
  const { params, override } = screens[screen];
  return `/${screen}${defaultStringifySearch({ ...params, scope, override })}`;
}

const START = readLocation(null);

export const history = createMemoryHistory({ initialEntries: [hrefOf(START)] });

export const useLocation = create<Location & { canGoBack: boolean; canGoForward: boolean }>(() => ({
  ...START,
  canGoBack: false,
  canGoForward: false,
}));

/** Keeps the old object while it is equal, so that nothing is drawn again for it. */
const reuse = <Value>(old: Value, next: Value) => (JSON.stringify(old) === JSON.stringify(next) ? old : next);

history.subscribe(({ location }) => {
  const { scope, override, ...params } = defaultParseSearch(location.search) as Record<string, unknown>;
  const id = location.pathname.slice(1);
  const next = readLocation({ screen: id, scope, screens: { [id]: { params, override } } });
  const { screen } = next;
  useLocation.setState((old) => ({
    screen,
    scope: reuse(old.scope, next.scope),
    screens: { ...old.screens, [screen]: reuse(old.screens[screen], next.screens[screen]) },
    canGoBack: history.canGoBack(),
    canGoForward: location.state.__TSR_index < history.length - 1,
  }));
});

export interface NavigateOptions {
  /** Whether Back undoes it. */
  push?: boolean;
}

export function navigate(change: Partial<Location>, { push = false }: NavigateOptions = {}) {
  const next = { ...useLocation.getState(), ...change };
  const href = hrefOf(next);
  const { screens } = useLocation.getState();
  // The history holds only the screen that is shown.
  if (change.screens)
    useLocation.setState({ screens: { ...change.screens, [next.screen]: screens[next.screen] } });
  if (href !== history.location.href) history[push ? "push" : "replace"](href);
}

const withScreen = (screen: ScreenId, params: object, override: Override): Screens => ({
  ...useLocation.getState().screens,
  [screen]: { params: readAll(SCREEN_PARAMS[screen], params), override },
});

/** Opens a screen as it was last left. */
export const goTo = (screen: ScreenId) => navigate({ screen }, { push: true });

export const paramsOf = <Screen extends ScreenId>(screen: Screen) =>
  useLocation.getState().screens[screen].params as ParamsOf<Screen>;

export const useParams = <Screen extends ScreenId>(screen: Screen) =>
  useLocation(({ screens }) => screens[screen].params as ParamsOf<Screen>);

export function useParam<Screen extends ScreenId, Name extends keyof ParamsOf<Screen>>(
  screen: Screen,
  name: Name,
) {
  return useLocation(({ screens }) => (screens[screen].params as ParamsOf<Screen>)[name]);
}

/** Changes a screen's parameters, without going there. Clearing a link's filter also ends the link's scope. */
export function setParams<Screen extends ScreenId>(
  screen: Screen,
  change: Partial<ParamsOf<Screen>>,
  options?: NavigateOptions,
) {
  const { params, override } = useLocation.getState().screens[screen];
  const clearsFilter =
    "filter" in params && params.filter !== "" && "filter" in change && change.filter === "";
  navigate({ screens: withScreen(screen, { ...params, ...change }, clearsFilter ? {} : override) }, options);
}

const linkListeners: [ScreenId, () => void][] = [];

/** For what a screen keeps outside its parameters, and a link must clear. */
export function onLinkTo(screen: ScreenId, listener: () => void) {
  linkListeners.push([screen, listener]);
}

/** A link: opens a screen with just these parameters, and in another scope than the top bar's if need be. */
export function openScreen<Screen extends ScreenId>(
  screen: Screen,
  params: Partial<ParamsOf<Screen>> = {},
  override: Override = {},
) {
  for (const [target, listener] of linkListeners) if (target === screen) listener();
  navigate({ screen, screens: withScreen(screen, params, override) }, { push: true });
}

/** Sets where the current screen differs from the top bar's choice. `{}` ends that. */
export function setOverride(override: Override) {
  const { screen } = useLocation.getState();
  navigate({ screens: withScreen(screen, paramsOf(screen), override) }, { push: true });
}

export function extendOverride(more: Override) {
  const { screen, screens } = useLocation.getState();
  setOverride({ ...screens[screen].override, ...more });
}

/** The user's own choice, which holds on every screen. */
export function setScope(
  change: Partial<ChosenScope>,
  options: NavigateOptions & { screen?: ScreenId } = {},
) {
  const { scope, screens, screen } = useLocation.getState();
  const cleared = Object.entries(screens).map(([id, { params, override }]) => [
    id,
    { params, override: Object.fromEntries(Object.entries(override).filter(([name]) => !(name in change))) },
  ]);
  navigate(
    {
      screen: options.screen ?? screen,
      scope: { ...scope, ...change },
      screens: Object.fromEntries(cleared),
    },
    { push: options.push ?? true },
  );
}
