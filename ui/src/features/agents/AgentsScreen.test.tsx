import { fireEvent, screen, waitFor, within } from "@testing-library/react";
import { beforeEach, expect, test, vi } from "vitest";
import type { Evidence, ListedTurn, ToolUse, TurnAgent, TurnDetail } from "../../bindings";
import { history, openScreen, paramsOf, useLocation } from "../../lib/navigation/location";
import { aTurn, FILTER_MOCKS } from "../../testing/calls";
import { clipboard, type Mocks, never, problem } from "../../testing/ipc";
import { renderWith } from "../../testing/render";
import { AgentsScreen } from "./AgentsScreen";

type FindTurns = NonNullable<Mocks["findTurns"]>;

beforeEach(() => {
  vi.spyOn(HTMLElement.prototype, "clientHeight", "get").mockReturnValue(600);
  vi.spyOn(HTMLElement.prototype, "offsetWidth", "get").mockReturnValue(1200);
});

function detailOf(turn: ListedTurn, evidence: Evidence = "meta"): TurnDetail {
  const { startedAt, endedAt } = turn;
  const thinking = {
    hasThinking: false,
    thinkingCount: 0,
    thinkingLength: 0,
    hiddenCount: 0,
    thinkingTokens: 0,
    durationMs: null,
  };
  const used = { serverName: "shop", executionTime: 5, toolUseId: null, source: "wire", evidence, startedAt };
  const tools = [
    { ...used, toolName: "search", status: "success", error: null, callId: 11, preview: 'q: "tea"' },
    { ...used, toolName: "order", status: "error", error: "no stock", callId: 12, preview: "sku: 4" },
  ] as ToolUse[];
  const agent = { agent: "planner", agentId: null, parent: null, parentId: null, depth: 0, usage: null };
  const agents = [
    { ...agent, startedAt, endedAt, thinking, tools: [0, 1], query: turn.query },
  ] as TurnAgent[];
  const session = { sessionId: turn.sessionId, messageCount: 0 };
  const metadata = { mcpServers: [], tools, thinking };
  return { turn: { ...turn, content: "", metadata, session, usage: null, agents }, steps: [] };
}

const listOf = (turns: ListedTurn[], total = turns.length) => ({ turns, matching: turns.length, total });

function openAgents(findTurns: FindTurns, more: Mocks = {}) {
  return renderWith(<AgentsScreen />, {
    ...FILTER_MOCKS,
    findTurns,
    getTurn: (id) => detailOf(aTurn(id)),
    importState: never,
    importProgress: never,
    appInfo: never,
    ...more,
  });
}

const shows = (title: string) => screen.findByRole("heading", { name: title });

test("the store sorts and filters, the first turn is shown, and Back undoes each step", async () => {
  const findTurns = vi.fn<FindTurns>((filter, _, { sort }) => {
    if (filter) return listOf([aTurn(2)], 3);
    return listOf(sort === "errors" ? [aTurn(1), aTurn(3), aTurn(2)] : [aTurn(3), aTurn(2), aTurn(1)]);
  });
  openScreen("agents");
  const { user } = openAgents(findTurns);
  await shows("Turn 3");
  await user.click(screen.getByRole("combobox", { name: "Sort the turns" }));
  await user.click(await screen.findByRole("option", { name: "Most errors" }));
  await shows("Turn 1");
  await user.click(screen.getByRole("button", { name: "Reverse the order" }));
  await waitFor(() =>
    expect(findTurns.mock.lastCall?.[2]).toMatchObject({ sort: "errors", descending: false }),
  );

  await user.keyboard("/status:error{Enter}");
  await shows("Turn 2");
  expect(document.querySelector(".match-count")?.textContent).toBe("1 of 3 turns");
  history.go(-3);
  await shows("Turn 3");
  expect(paramsOf("agents")).toMatchObject({ filter: "", sort: "time" });
});

test("a row names its agent, and is live only while the store says so", async () => {
  const [soon, past] = [60_000, -1].map((ms) => new Date(Date.now() + ms).toISOString());
  const justEnded = { endedAt: new Date().toISOString() };
  openAgents(() =>
    listOf([
      aTurn(4, { running: true }),
      aTurn(3, { liveUntil: soon }),
      aTurn(2, { liveUntil: past }),
      aTurn(1, justEnded),
    ]),
  );
  const rows = await within(await screen.findByRole("region", { name: "Turns" })).findAllByRole("button");
  expect(rows.map((row) => /planner · 2 calls(live)?$/.exec(row.textContent)?.[1])).toEqual([
    "live",
    "live",
    undefined,
    undefined,
  ]);
  expect(rows[3]?.textContent).toMatch(/planner · 2 calls$/);
});

test("a turn that a link brings is shown though it is not listed", async () => {
  openScreen("agents", { turn: 77 });
  openAgents(() => listOf([aTurn(1)]));
  await shows("Turn 77");
});

test.each([
  ["transcript", "tool-use id"],
  ["match", "content and time"],
] as const)("calls with the evidence %s are said to be matched by %s", async (evidence, key) => {
  openAgents(() => listOf([aTurn(1)]), {
    getTurn: () => detailOf(aTurn(1, { source: "transcript" }), evidence),
  });
  await screen.findByRole("button", { name: `2 of 2 MCP calls matched by ${key}` });
});

test("a failed call shows its message, and its menu leads to Replay", async () => {
  const { user } = openAgents(() => listOf([aTurn(1)]), {
    editFilter: (_, edit) => (edit.do === "calls" ? `id:${edit.ids}` : ""),
    countCalls: () => ({ matching: 1, total: 1, lastCall: 12 }),
  });
  fireEvent.contextMenu(await screen.findByText("no stock"));
  await user.click(await screen.findByRole("menuitem", { name: "Replay" }));
  await waitFor(() => expect(useLocation.getState().screen).toBe("traffic"));
  expect(paramsOf("traffic")).toMatchObject({ filter: "id:12", call: 12, panel: "replay" });
});

test("a failure to read the turns can be copied, and tried again with the same filter", async () => {
  const findTurns = vi
    .fn<FindTurns>(() => listOf([], 3))
    .mockRejectedValueOnce(problem("database is locked"));
  openScreen("agents", { filter: "quokka" }, { since: "7d" });
  const { user } = openAgents(findTurns);
  await user.click(await screen.findByRole("button", { name: "Copy" }));
  expect(clipboard).toEqual(["Could not read the turns: database is locked"]);

  await user.click(screen.getByRole("button", { name: "Try again" }));
  await screen.findByText("No turn matches");
  expect(findTurns.mock.lastCall?.slice(0, 2)).toMatchObject(["quokka", { since: "7d" }]);
});
