import { commands } from "../bindings";
import { queryClient } from "../lib/data/client";
import { dataOf } from "../lib/data/ipc";
import { appInfoQuery, projectsQuery, recordingQuery, settingsQuery } from "../lib/data/queries";
import { fitHistory } from "../lib/imports/fit";
import { navigate, readLocation, setScope, useLocation } from "../lib/navigation/location";
import type { Since } from "../lib/navigation/ranges";
import { resume, useRangeChoice } from "../lib/navigation/scope";
import type { ScreenId } from "../lib/navigation/screens";
import type { SavedView } from "./savedView";

const HOUR = 3_600_000;

/** The usual range, or a wider one if that would hide the latest call. */
function rangeReaching(startedAt: string): Since {
  const age = Date.now() - Date.parse(startedAt);
  if (age < 3 * HOUR) return "3h";
  if (age < 24 * HOUR) return "24h";
  return age < 7 * 24 * HOUR ? "7d" : null;
}

async function firstView(
  project: string | null,
): Promise<{ screen: ScreenId; since: Since; hasCalls: boolean }> {
  const newest = { sort: "time", descending: true, offset: 0, limit: 1 } as const;
  // A broken store is no reason not to open: each screen says what it could not read.
  const [[latest]] = await Promise.all([
    dataOf(commands.listCalls("", { project, since: null, lastCall: null }, newest, null)).catch(() => []),
    queryClient.prefetchQuery(settingsQuery),
    queryClient.prefetchQuery(appInfoQuery),
  ]);
  const since = latest ? rangeReaching(latest.startedAt) : "3h";
  const hasCalls = latest !== undefined;
  // The rest takes longer the more is stored, and one recorded call settles the choice.
  if (latest?.source === "wire") return { screen: "traffic", since, hasCalls };

  const [recording, projects] = await Promise.all([
    queryClient.fetchQuery({ ...recordingQuery, staleTime: 0 }).catch(() => null),
    queryClient.fetchQuery({ ...projectsQuery, staleTime: 0 }).catch(() => []),
  ]);
  const needsSetup = project
    ? !projects.some(({ path, wrapped }) => path === project && wrapped)
    : recording && !recording.wrapped && recording.connections === 0;
  // Someone who has only imported history starts on its charts, or on its turns if it has no MCP call.
  if (needsSetup && recording?.connections === 0) {
    const fit = await fitHistory(project).catch(() => null);
    if (fit?.project === project)
      return { screen: fit.hasCalls ? "overview" : "agents", since: fit.since, hasCalls: true };
  }
  return { screen: needsSetup && !latest ? "setup" : "traffic", since, hasCalls };
}

const unlessChosen = (since: Since) => (useRangeChoice.getState().isUsers ? {} : { since });

/**
 * Goes back to where the app was left, unless another project is `asked` for. It runs before anything is drawn, so
 * that neither the screen nor the theme flickers.
 */
export async function chooseFirstScreen(saved: SavedView, asked: string | null): Promise<void> {
  const project = asked ?? saved.scope.project;
  const kept = project === saved.scope.project ? saved : { ...readLocation(null), screen: null };
  const { screen, since, hasCalls } = await firstView(project);
  // A folder that is gone, and has left no calls, is no project to come back to.
  if (saved.isProjectGone && !hasCalls && !asked)
    return chooseFirstScreen(
      { ...readLocation(null), screen: null, scope: { ...saved.scope, project: null } },
      null,
    );
  navigate({
    screen: kept.screen ?? screen,
    screens: kept.screens,
    scope: { ...saved.scope, project, ...unlessChosen(since) },
  });
}

/** For a later start, which the open app takes over. */
export async function showProject(project: string | null) {
  resume();
  setScope({ project });
  const before = useLocation.getState().screen;
  const { screen, since } = await firstView(project);
  // The user may have gone elsewhere meanwhile.
  setScope(unlessChosen(since), {
    push: false,
    screen: useLocation.getState().screen === before ? screen : undefined,
  });
}
