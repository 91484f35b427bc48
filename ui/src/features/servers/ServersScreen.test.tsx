import { screen, waitFor, within } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import type { AskTurn, Cost, Handshake } from "../../bindings";
import { refresh, refreshConfigs } from "../../lib/data/client";
import { history, openScreen, paramsOf, setScope } from "../../lib/navigation/location";
import { currentScope } from "../../lib/navigation/scope";
import { followWorkbench, useServerStatuses } from "../../lib/workbench/control";
import { type Mocks, mockCommands, never, problem } from "../../testing/ipc";
import { renderWith } from "../../testing/render";
import { followAsk, useChat } from "./ask/chat";
import { ServersScreen } from "./ServersScreen";
import { entryOf, overviewOf, QUIET, runOf, runShop, SHOP } from "./testing";

function open(commands: Mocks = {}) {
  openScreen("servers");
  return renderWith(<ServersScreen />, { ...QUIET, ...commands });
}

const rows = () => [...document.querySelectorAll(".server-list .pick-row")];
const names = () => rows().map((row) => row.querySelector(".server-name")?.textContent);
const tab = (name: string, selected?: boolean) => screen.findByRole("tab", { name, selected });

const BUSY: Mocks = {
  latestRuns: () => [runOf("word"), runOf("github")],
  overview: () => overviewOf({ github: [400, 37, 346_200], word: [90, 0, 1_500_000], slack: [5, 1, 80] }),
};

test("the busiest server comes first with its figures, and one that was only recorded opens on its tokens", async () => {
  const { user } = open(BUSY);
  await tab("Tokens", true);
  expect(screen.queryByRole("tab", { name: "Workbench" })).toBeNull();
  expect(rows().map((row) => row.textContent)).toEqual([
    "github40037346k",
    "word90–1.5M",
    "slack5180",
    "shop–––",
  ]);

  await user.click(screen.getByRole("button", { name: "Sort by tokens" }));
  expect(names()).toEqual(["word", "github", "slack", "shop"]);
  await user.click(screen.getByRole("button", { name: "37 errors" }));
  expect(paramsOf("traffic").filter).toBe("server:github status:error");
});

test("a server that a client has lost comes first, and live figures move no row", async () => {
  const diagnosis = { cause: "crash_at_start", message: "It exited.", fix: "Mend it." } as const;
  open({ ...BUSY, latestRuns: () => [runOf("shop", { diagnosis })] });
  await tab("Workbench");
  expect(names()).toEqual(["shop", "github", "word", "slack"]);

  mockCommands({
    overview: () =>
      overviewOf({ mail: [999, 0, 0], slack: [900, 1, 80], github: [400, 0, 0], word: [90, 0, 0] }),
  });
  refresh();
  await waitFor(() => expect(names()).toEqual(["shop", "github", "word", "slack", "mail"]));
  expect(rows()[3]?.textContent).toBe("slack900180");
});

test("Back returns to the server and the tab before", async () => {
  const { user } = open(BUSY);
  await tab("Tokens");
  await user.click(screen.getByRole("button", { name: /^shop/ }));
  await user.keyboard("{ArrowUp}");
  expect(document.activeElement?.textContent).toMatch(/^slack/);
  await user.keyboard("{ArrowDown}");
  await user.click(await tab("Log"));
  history.back();
  await tab("Workbench", true);
  history.back();
  await screen.findByRole("region", { name: "github" });
});

test.each([null, "/blog"])(
  "in project %s no other server takes the place of one that has gone, so S starts none",
  async (project) => {
    setScope({ project });
    const startServer = vi.fn(never);
    const listing =
      (...all: string[]) =>
      () => ({ servers: all.map(entryOf), problems: [] });
    const { user } = open({ serverListing: listing("bank", "shop"), startServer });
    await screen.findByRole("region", { name: "bank" });
    mockCommands({ serverListing: listing("shop") });
    refreshConfigs();
    await screen.findByText("No server is chosen");
    await user.keyboard("s");
    expect(startServer).not.toHaveBeenCalled();
  },
);

test("without the store, the servers of the configs are still listed", async () => {
  const broken = () => Promise.reject(problem("the disk is full"));
  open({ latestRuns: broken, overview: broken });
  await screen.findByRole("button", { name: "Start shop" });
  expect(screen.getByRole("alert").textContent).toContain("the disk is full");
});

test("Add server keeps what was typed, and takes a name over only when asked", async () => {
  const addServer = vi.fn<NonNullable<Mocks["addServer"]>>((_, replace) =>
    replace ? { is: "added", key: SHOP } : { is: "name_taken", name: "shop", byConfig: false },
  );
  const startServer = vi.fn(never);
  const { user } = open({ addServer, startServer });
  await user.click(await screen.findByRole("button", { name: "Add server" }));
  await user.keyboard("node shop.js");
  await user.click(screen.getByRole("button", { name: /^shop/ }));
  await user.keyboard("a");
  await user.dblClick(screen.getByRole("button", { name: "Add and start" }));
  const refusal = await screen.findByRole("alert");
  expect(addServer.mock.calls).toMatchObject([[{ command: "node shop.js" }, false]]);
  expect(startServer).not.toHaveBeenCalled();

  await user.click(within(refusal).getByRole("button", { name: "Replace it" }));
  await waitFor(() => expect(startServer).toHaveBeenCalledOnce());
  await user.keyboard("a");
  expect(screen.getByLabelText("Command or URL")).toHaveProperty("value", "");
});

test("the options go with the next start, and so does a missing value", async () => {
  const handshake = { client: "editor", protocolVersion: "2025-06-18" } as Handshake;
  const startServer = vi.fn<NonNullable<Mocks["startServer"]>>(() => ({
    is: "needs_values",
    names: ["TILL"],
  }));
  const { user } = open({ listHandshakes: () => [handshake], startServer });
  await user.click(await tab("Options"));
  await user.click(screen.getByRole("combobox", { name: "Initialize as" }));
  await user.click(await screen.findByRole("option", { name: /^editor/ }));
  await user.type(screen.getByLabelText("Roots"), "docs");
  await user.type(screen.getByLabelText("Timeout in seconds"), "0");
  await user.click(screen.getByRole("button", { name: "Start" }));
  await user.type(await screen.findByLabelText("TILL"), "opensesame{Enter}");
  const options = { handshake, roots: ["docs"], timeoutSeconds: 600 };
  await waitFor(() =>
    expect(startServer.mock.lastCall).toMatchObject([SHOP, "node shop.js", options, { TILL: "opensesame" }]),
  );
});

test("a page that is loaded again finds the servers that run, and the turn that is under way", async () => {
  runShop();
  const views = Object.values(useServerStatuses.getState());
  useServerStatuses.setState({}, true);
  const turn = { prompt: "Count", model: "m", parts: [], phase: { is: "asking" } } as AskTurn;
  open({ benchViews: () => views, askView: () => ({ session: "s", turns: [turn] }), listItems: never });
  await Promise.all([followWorkbench(), followAsk()]);
  await screen.findByRole("button", { name: "Stop" });
  await waitFor(() => expect(useChat.getState().busy).toBe(true));
});

test("a tool's tokens open the calls that they were counted from, whatever the top bar's project", async () => {
  setScope({ project: "/blog" });
  const tools = [
    { name: "order", calls: 2, resultTokens: 9, definitionTokens: 5, lastUsed: null, query: "tool:order" },
  ];
  const serverCost = vi.fn<NonNullable<Mocks["serverCost"]>>(
    () => ({ tools, agents: [] }) as unknown as Cost,
  );
  const { user } = open({ serverCost });
  await user.click(await tab("Tokens"));
  await user.click(await screen.findByRole("button", { name: "order" }));
  expect(paramsOf("traffic").filter).toBe("tool:order");
  expect(currentScope().project).toBe(serverCost.mock.lastCall?.[1].project);
});
