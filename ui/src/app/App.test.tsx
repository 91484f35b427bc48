import { QueryClientProvider } from "@tanstack/react-query";
import { RouterProvider } from "@tanstack/react-router";
import { act, fireEvent, render, screen, waitFor } from "@testing-library/react";
import { userEvent } from "@testing-library/user-event";
import { expect, test, vi } from "vitest";
import type { Notice } from "../bindings";
import { useActions } from "../lib/actions/registry";
import { queryClient } from "../lib/data/client";
import { showAllCalls, showCalls } from "../lib/navigation/links";
import { extendOverride, goTo, paramsOf, setParams, useParam } from "../lib/navigation/location";
import { currentScope } from "../lib/navigation/scope";
import { type Mocks, mockCommands, never } from "../testing/ipc";
import { createAppRouter } from "./router";

const send = vi.hoisted(() => vi.fn());

vi.mock("../features/traffic/TrafficScreen", () => ({
  TrafficScreen() {
    const call = useParam("traffic", "call");
    useActions(
      "Call",
      call === null
        ? []
        : [
            { keys: ["esc"], hint: "Close" },
            { keys: ["c"], hint: "Copy" },
          ],
    );
    useActions("Traffic", [
      { keys: ["mod+r"], run: send },
      { keys: ["k"], hint: "Move" },
      { keys: ["j"], hint: "Move" },
    ]);
    if (call === 13) throw new TypeError("unlucky");
    return <input aria-label="Filter" />;
  },
}));
vi.mock("../features/overview/OverviewScreen", () => ({ OverviewScreen: () => null }));
vi.mock("../features/playbook/PlaybookScreen", () => ({ PlaybookScreen: () => null }));

const onScreen = (name: string) =>
  waitFor(() => expect(screen.getByRole("main", { name }).dataset.screen).toBeDefined());
const button = (name: string | RegExp) => screen.getByRole<HTMLButtonElement>("button", { name });
const range = () => screen.getByRole("combobox", { name: "Time range" });

async function renderApp(commands: Mocks = {}) {
  const waiting = [
    "appInfo",
    "getSettings",
    "listProjects",
    "recordingState",
    "listNotices",
    "nextChange",
    "importProgress",
  ] satisfies (keyof Mocks)[];
  mockCommands({ ...Object.fromEntries(waiting.map((name) => [name, never])), ...commands });
  const router = createAppRouter();
  await router.load();
  render(
    <QueryClientProvider client={queryClient}>
      <RouterProvider router={router} />
    </QueryClientProvider>,
  );
  await onScreen("Traffic");
  return { user: userEvent.setup() };
}

test("Back and Forward bring back the screen, filter and selection, by button, key, mouse and palette", async () => {
  const { user } = await renderApp();
  expect([button("Back").disabled, button("Forward").disabled]).toEqual([true, true]);
  act(() => setParams("traffic", { filter: "status:error", call: 4 }));
  await user.click(button("Overview"));
  await onScreen("Overview");
  act(() => showCalls("tool:say"));
  await onScreen("Traffic");
  expect(paramsOf("traffic")).toMatchObject({ filter: "tool:say", call: null });

  await user.type(screen.getByRole("textbox"), "{Alt>}{ArrowLeft}{/Alt}");
  await onScreen("Overview");
  fireEvent.mouseUp(document.body, { button: 3 });
  await onScreen("Traffic");
  expect(paramsOf("traffic")).toMatchObject({ filter: "status:error", call: 4 });

  await user.click(button("Forward"));
  await onScreen("Overview");
  await user.keyboard("{Control>}k{/Control}forward{Enter}");
  await onScreen("Traffic");
  expect([paramsOf("traffic").filter, button("Forward").disabled]).toEqual(["tool:say", true]);
});

test("a link widens the range for its own screen, until its filter is cleared or the user returns", async () => {
  const { user } = await renderApp();
  mockCommands({ countCalls: (_, { since }) => ({ matching: since ? 0 : 1, total: 9, lastCall: 9 }) });
  showAllCalls("id:1");
  await waitFor(() => expect(range().textContent).toBe("All time"));
  act(() => goTo("overview"));
  expect(range().textContent).toBe("Last 3 hours");
  act(() => goTo("traffic"));
  await user.click(button("Return to Last 3 hours"));
  expect([range().textContent, paramsOf("traffic").filter]).toEqual(["Last 3 hours", "id:1"]);

  await user.click(button("Back"));
  expect(range().textContent).toBe("All time");
  act(() => setParams("traffic", { filter: "" }));
  expect(range().textContent).toBe("Last 3 hours");
});

test("a screen's own range holds for it and its links, and the top bar's for all", async () => {
  const { user } = await renderApp();
  async function choose(name: string) {
    await user.click(range());
    await user.click(screen.getByRole("option", { name }));
  }
  await user.click(button("Playbook"));
  await onScreen("Playbook");
  act(() => extendOverride({ since: "30d" }));
  act(() => showCalls("server:shop"));
  expect(currentScope().since).toBe("30d");
  await user.click(button("Overview"));
  await onScreen("Overview");
  expect(currentScope().since).toBe("3h");
  await choose("Today");
  act(() => goTo("playbook"));
  expect(currentScope().since).toBe("today");
});

test("behind the palette no chord acts but zoom, and Ctrl K closes it", async () => {
  const setZoom = vi.fn((_percent: number) => null);
  const { user } = await renderApp();
  mockCommands({ setZoom });
  await user.keyboard("{Control>}k1r=={/Control}");
  expect(send).not.toHaveBeenCalled();
  await user.keyboard("{Control>}-0{/Control}");
  expect(setZoom.mock.calls.flat()).toEqual([110, 125, 110, 100]);
  await user.keyboard("{Control>}k{/Control}");
  expect(screen.queryByRole("dialog")).toBeNull();
  await onScreen("Traffic");
  await user.keyboard("{Control>}r{/Control}");
  expect(send).toHaveBeenCalledOnce();
});

test("the footer's keys keep their order as others come and go", async () => {
  await renderApp();
  const hints = () => [...document.querySelectorAll(".footer-keys span")].map((hint) => hint.textContent);
  expect(hints()).toEqual(["J K Move", "P Pause"]);
  act(() => setParams("traffic", { call: 4 }));
  expect(hints()).toEqual(["J K Move", "C Copy", "P Pause", "Esc Close"]);
});

test("? lists the keys that work now", async () => {
  const { user } = await renderApp();
  await user.keyboard("?");
  const rows = [...screen.getByRole("dialog", { name: "Keyboard shortcuts" }).querySelectorAll("dl > div")];
  expect(rows.map((row) => row.textContent)).toEqual(
    expect.arrayContaining(["MoveKJ", "AgentsCtrl 3", "Pause live updatesP"]),
  );
});

test("the sidebar counts problems and no notes, and hands the focus to the screen that it opens", async () => {
  const notices = (["crashed", "new_server", "pruned"] as const).map((kind) => ({ kind }) as Notice);
  const { user } = await renderApp({ listNotices: () => notices });
  (await screen.findByRole("button", { name: "Overview, 1 problem" })).focus();
  await user.keyboard("{Enter}");
  await waitFor(() => expect(document.activeElement?.closest("main")?.dataset.screen).toBe("overview"));
});

test("a screen that fails leaves the rest working, and starts again without its selection", async () => {
  const { user } = await renderApp();
  vi.mocked(console.error).mockImplementation(() => {});
  vi.spyOn(console, "warn").mockImplementation(() => {});
  act(() => setParams("traffic", { call: 13 }));
  await screen.findByText("Could not draw Traffic");
  button("Overview");
  await user.click(button("Try again"));
  await screen.findByRole("textbox", { name: "Filter" });
});
