import { act, screen, within } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import type { GameSoFar, SavedGame } from "../../bindings";
import { history, openScreen, paramsOf } from "../../lib/navigation/location";
import { type Mocks, never, problem } from "../../testing/ipc";
import { renderWith } from "../../testing/render";
import { GameScreen } from "./GameScreen";

const TIMES = { createdAt: "2026-01-01T10:00:00Z", updatedAt: "2026-01-01T10:00:00Z" };
const SAVE: SavedGame = {
  id: "g1",
  title: "The Ferry",
  revision: 1,
  phase: "waiting",
  turn: 1,
  location: null,
  narrator: null,
  ...TIMES,
};

function gameAt(number: number): GameSoFar {
  const turnAt = (number: number) => ({
    number,
    passages: [`Passage ${number}.`],
    changes: [],
    options: ["Row", "Wait"],
    selectedIndex: null,
  });
  const game = { ...SAVE, revision: number, state: {}, turn: turnAt(number), lastChoice: null, ending: null };
  return { game, story: Array.from({ length: number }, (_, at) => turnAt(at + 1)), narrator: null };
}

function open(game: string | null, commands: Mocks = {}) {
  openScreen("game", { game });
  return renderWith(<GameScreen />, {
    listGames: () => [SAVE],
    listStories: () => [],
    resumeGame: () => gameAt(1),
    listCalls: () => [],
    countCalls: never,
    gameClientEntry: () => "{}",
    ...commands,
  });
}

test("a double click is one move, the story scrolls, and Back returns from the lobby to the game", async () => {
  const chooseOption = vi.fn(() => gameAt(2));
  const { user } = open("g1", { chooseOption });
  await user.dblClick(await screen.findByRole("button", { name: "Row" }));
  await screen.findByText("Turn 2");
  expect(chooseOption.mock.calls).toEqual([[null, "g1", 1, 0, "Row"]]);
  await user.keyboard("hhs");
  await screen.findByRole("region", { name: "Saved games" });
  act(() => history.back());
  await screen.findByRole("region", { name: "The story" });
});

test("a game that is gone at the next start leads to the lobby, which says so", async () => {
  open("g0", { resumeGame: () => Promise.reject(problem("there is no such game")) });
  expect((await screen.findByRole("alert")).textContent).toBe(
    "Could not open the game: there is no such game",
  );
  expect(paramsOf("game").game).toBeNull();
});

test("a save is deleted only after a confirmation", async () => {
  const deleteGame = vi.fn(() => null);
  const { user } = open(null, { deleteGame });
  await user.click(await screen.findByRole("button", { name: "Delete “The Ferry”" }));
  await user.keyboard("{Enter}");
  expect(deleteGame).not.toHaveBeenCalled();
  await user.click(await screen.findByRole("button", { name: "Delete “The Ferry”" }));
  await user.click(within(screen.getByRole("alertdialog")).getByRole("button", { name: "Delete" }));
  expect(deleteGame.mock.calls).toEqual([["g1"]]);
});

test("a story file's errors are listed by line, and it can be loaded again", async () => {
  const faults = [{ line: 43, place: "scene brawl", message: "there is no scene called bnak" }];
  const loadStory = vi.fn<NonNullable<Mocks["loadStory"]>>(() => ({ is: "faulty", faults }));
  const { user } = open(null, { chooseFiles: () => ["/shop/ferry.toml"], loadStory });
  await user.click(await screen.findByRole("button", { name: "Load a story file…" }));
  expect((await screen.findByRole("alert")).textContent).toContain(
    "Line 43scene brawl: there is no scene called bnak",
  );
  await user.click(screen.getByRole("button", { name: "Load it again" }));
  expect(loadStory.mock.calls).toEqual([["/shop/ferry.toml"], ["/shop/ferry.toml"]]);
});
