import { screen } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import { openScreen, paramsOf } from "../../lib/navigation/location";
import { clipboard, type Mocks, never, problem } from "../../testing/ipc";
import { renderWith } from "../../testing/render";
import { AgentsScreen } from "./AgentsScreen";

test("a failure to read the turns can be copied, and tried again with the same search", async () => {
  const listTurns = vi
    .fn<NonNullable<Mocks["listTurns"]>>(() => [])
    .mockRejectedValueOnce(problem("database is locked"));
  openScreen("agents", { search: "quokka" }, { since: "7d" });
  const { user } = renderWith(<AgentsScreen />, {
    listTurns,
    importState: never,
    importProgress: never,
    appInfo: never,
  });

  await user.click(await screen.findByRole("button", { name: "Copy" }));
  expect(clipboard).toEqual(["Could not read the turns: database is locked"]);

  await user.click(screen.getByRole("button", { name: "Try again" }));
  await screen.findByText("No turn matches");
  expect(listTurns.mock.lastCall?.slice(0, 2)).toMatchObject([{ since: "7d" }, "quokka"]);

  await user.type(screen.getByRole("textbox", { name: "Search the turns" }), "s");
  expect(paramsOf("agents").search).toBe("quokkas");
});
