// The game that is open, and the moves. It lives outside the screen, so that a turn goes on while Traffic is shown.

import { useQuery } from "@tanstack/react-query";
import { create } from "zustand";
import {
  commands,
  events,
  type GameSoFar,
  type GameView,
  type Narrator,
  type NarratorProgress,
} from "../../bindings";
import { announce, announceFailure, messageOf } from "../../lib/announce";
import { queryClient } from "../../lib/data/client";
import { coalesce } from "../../lib/data/coalesce";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { paramsOf, setParams, useLocation } from "../../lib/navigation/location";
import { currentScope } from "../../lib/navigation/scope";

export type NarratorKind = Narrator["kind"] | "external";

export const NARRATORS: Record<NarratorKind, string> = {
  story: "Built-in story",
  model: "Model",
  external: "External agent",
};

export interface Activity {
  /** A model's latest step, and what it has said outside the tools. */
  news: NarratorProgress | null;
  said: string;
  busy: boolean;
  problem: string | null;
}

const IDLE: Activity = { news: null, said: "", busy: false, problem: null };

interface GameState {
  /** The game that the location names, once it has been read. */
  open: GameSoFar | null;

  /** By game, with the lobby's under "". */
  activity: Record<string, Activity>;
}

export const useGameState = create<GameState>(() => ({ open: null, activity: {} }));
export const useActivity = (id = "") => useGameState((state) => state.activity[id] ?? IDLE);

useLocation.subscribe(({ screens }) => {
  const { open } = useGameState.getState();
  if (open && open.game.id !== screens.game.params.game) useGameState.setState({ open: null });
});

export const useSavedGames = () =>
  useQuery({ queryKey: keys.manual("games"), queryFn: () => dataOf(commands.listGames()) });
export const kindOf = ({ narrator }: GameSoFar): NarratorKind => narrator?.kind ?? "external";
export const isNarratorsMove = ({ phase }: GameView) => phase !== "waiting" && phase !== "over";

const project = () => currentScope().project;
const activityOf = (id: string) => useGameState.getState().activity[id] ?? IDLE;

function note(id: string, change: Partial<Activity>) {
  useGameState.setState(({ activity }) => ({
    activity: { ...activity, [id]: { ...activityOf(id), ...change } },
  }));
}

const running = new Map<string, Promise<void>>();

/** One thing at a time for each game, so that a second click is no second move. */
function attempt(id: string, what: string, work: () => Promise<void>) {
  if (activityOf(id).busy) return;
  note(id, { ...IDLE, busy: true });
  const failed = (error: unknown) => `Could not ${what}: ${messageOf(error)}`;
  const problem = work().then(() => null, failed);
  running.set(
    id,
    problem.then((problem) => note(id, { ...IDLE, problem })),
  );
}

/** The choices can be on show a moment before the narrator has returned. A move made then waits, if it still applies. */
async function isStillAt({ id, turn }: GameView) {
  await running.get(id);
  const now = useGameState.getState().open?.game;
  return now?.id === id && now.turn.number === turn.number;
}

/** Results and watched changes arrive in any order. */
function absorb(next: GameSoFar) {
  const { open } = useGameState.getState();
  if (open?.game.id === next.game.id && next.game.revision > open.game.revision)
    useGameState.setState({ open: next });
}

const tell = (id: string) => dataOf(commands.narrateTurn(project(), id)).then(absorb);
export const narrate = (id: string) => attempt(id, "narrate the turn", () => tell(id));

/** A model costs money, so a turn of its that was cut off waits for the player's word. */
function enter(from: string, what: string, opening: () => Promise<GameSoFar>, isNew: boolean) {
  attempt(from, what, async () => {
    const open = await opening();
    const { id } = open.game;
    setParams("game", { game: id, narrator: kindOf(open) }, { push: paramsOf("game").game !== id });
    useGameState.setState({ open });
    const goesOn = kindOf(open) === "story" || (isNew && kindOf(open) === "model");
    if (goesOn && isNarratorsMove(open.game)) narrate(id);
  });
}

export const begin = (narrator: Narrator) =>
  enter("", "begin the game", () => dataOf(commands.beginGame(project(), narrator)), true);

export function resumeGame(id: string) {
  // The lobby says why a game cannot be opened.
  function toLobby(error: unknown): never {
    setParams("game", { game: null });
    throw error;
  }
  enter("", "open the game", () => dataOf(commands.resumeGame(project(), id)).catch(toLobby), false);
}

export async function restart(game: GameView) {
  if (!(await isStillAt(game))) return;
  enter(game.id, "restart the game", () => dataOf(commands.restartGame(project(), game.id)), true);
}

export async function choose(game: GameView, index: number) {
  const { id, turn } = game;
  const option = turn.options[index];
  if (option === undefined || !(await isStillAt(game))) return;
  attempt(id, "play that choice", async () => {
    const chosen = await dataOf(commands.chooseOption(project(), id, turn.number, index, option));
    absorb(chosen);
    if (chosen.narrator) await tell(id);
  });
}

export const interrupt = (id: string) =>
  dataOf(commands.interruptNarrator(id)).catch(announceFailure("stop the model"));
export const deleteGame = (id: string) =>
  dataOf(commands.deleteGame(id)).catch(announceFailure("delete the game"));

export function openLobby(narrator = paramsOf("game").narrator) {
  note("", { problem: null });
  setParams("game", { game: null, narrator }, { push: true });
}

export async function beginBuiltInStory() {
  openLobby("story");
  // If the stories cannot be listed, the lobby says why.
  const [builtIn] = await dataOf(commands.listStories()).catch(() => []);
  if (builtIn) begin({ kind: "story", id: builtIn.id });
}

async function catchUp() {
  await queryClient.invalidateQueries({ queryKey: keys.manual("games") });
  const { open } = useGameState.getState();
  if (!open) return;
  const { id, title } = open.game;
  const watched = await commands.watchGame(id);
  if (watched.status === "error") {
    if (watched.error.code !== "not_found" || useGameState.getState().open?.game.id !== id) return;
    openLobby();
    return announce(`“${title}” was deleted`);
  }
  absorb(watched.data);
  const { game, narrator } = useGameState.getState().open ?? watched.data;
  if (game.id !== id || activityOf(id).busy || activityOf(id).problem) return;
  // The player can also choose or restart in another MCP host.
  if (narrator?.kind === "story" && isNarratorsMove(game)) narrate(id);
  const again = game.ending?.restartedAs;
  if (again && !open.game.ending?.restartedAs) resumeGame(again);
}

export async function followGames() {
  await events.gamesChanged.listen(coalesce(catchUp, () => 20));
  await events.narratorWorking.listen(({ payload: { id, news } }) => {
    const { busy, said } = activityOf(id);
    if (busy)
      note(id, {
        news,
        said:
          news.is === "asking" && said
            ? `${said.trimEnd()}\n\n`
            : said + (news.is === "saying" ? news.text : ""),
      });
  });
}
