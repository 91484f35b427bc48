import { act, screen, waitFor, within } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import { queryClient, refresh } from "../../lib/data/client";
import { keys } from "../../lib/data/keys";
import { openScreen, paramsOf, useLocation } from "../../lib/navigation/location";
import { useRuleDrafts } from "../../lib/rules/drafts";
import { type Mocks, mockCommands, never, problem } from "../../testing/ipc";
import { renderWith } from "../../testing/render";
import { CAP } from "../../testing/rules";
import { OverviewScreen } from "./OverviewScreen";
import { ADVICE, COMPARISON, MOMENT, NOTICE, OVERVIEW, STORE } from "./testStore";

function open(mocks: Mocks = {}, params: Parameters<typeof openScreen<"overview">>[1] = {}) {
  openScreen("overview", params);
  return renderWith(<OverviewScreen />, { ...STORE, ...mocks });
}

const section = async (name: string) => within(await screen.findByRole("region", { name }));
const rowNames = (part: ReturnType<typeof within>) =>
  part.getAllByRole("rowheader").map((cell: HTMLElement) => cell.textContent);

/** What a link has opened, and in which time range if not in the top bar's. */
function opened() {
  const { screen: shown, scope, screens } = useLocation.getState();
  expect([shown, scope.since]).toEqual(["traffic", "3h"]);
  return { ...paramsOf("traffic"), ...screens.traffic.override };
}

test.each([
  ["Calls over time", /^2 others 5$/, { filter: "agent:main -server:git" }],
  ["Calls over time", /^2 others: 5 calls/, { filter: "agent:main -server:git since:a until:b" }],
  ["Calls over time", /^4 errors/, { filter: "agent:main status:error since:a until:b" }],
  ["Errors", /^db: 3 failed calls/, { filter: "agent:main server:db rated status:error" }],
  ["Latency", /^web, p99/, { filter: "agent:main duration>=1800ms server:web timed", sort: "duration" }],
  ["Who calls what", /^main to 2 others: 5 calls/, { filter: "agent:main cell" }],
  ["Failures by cause", /^no table … 2 sessions/, { filter: "agent:main cause" }],
  [
    "Tokens by tool",
    /^The largest result of tool0/,
    { filter: "agent:main tool:0", sort: "tokens", call: 7 },
  ],
])("in %s, %s opens its calls within the filter", async (name, mark, expected) => {
  const { user } = open({}, { filter: "agent:main" });
  const [button] = await (await section(name)).findAllByRole("button", { name: mark });
  await user.click(button as HTMLElement);
  expect(opened()).toMatchObject(expected);
});

test("each list is ordered by what it is about, and G groups by agent", async () => {
  const { user } = open();
  expect(rowNames(await section("Errors"))).toEqual(["db", "git", "web"]);
  expect(rowNames(await section("Latency"))).toEqual(["web", "db", "git"]);
  await user.keyboard("g");
  expect(paramsOf("overview").by).toBe("agent");
  expect(rowNames(await section("Errors"))).toEqual(["main"]);
});

test("the keyboard goes through the advice to the chart, and up a bar's stack", async () => {
  const { user } = open({ advice: () => ADVICE.slice(0, 1) });
  await screen.findByText("8 of 9 calls failed");
  await screen.findByRole("toolbar", { name: "Calls over time, by server" });
  await user.keyboard("jj{ArrowUp}");
  expect(screen.getByRole("tooltip").textContent).toContain("2 others");
  await user.keyboard("{Enter}");
  expect(opened().filter).toBe("server:git since:a until:b");
});

test("advice leads to a preview of its rule, or to the rule that answers it", async () => {
  const advice = ADVICE.slice(0, 2).map((one, at) => ({
    ...one,
    rule: CAP,
    answeredBy: at === 0 ? null : 4,
  }));
  const { user } = open({ advice: () => advice });
  await user.click(await screen.findByRole("button", { name: "Cap it…" }));
  expect([paramsOf("rules").pane, useRuleDrafts.getState().proposal?.draft]).toEqual(["proposal", CAP]);
  await user.click(screen.getByRole("button", { name: "Rule 4" }));
  expect(paramsOf("rules")).toMatchObject({ rule: 4, pane: "rule" });
});

test("a failing tool with no rule to propose leads to a note of the user's own, which then answers it", async () => {
  const { user } = open({ advice: () => ADVICE.slice(0, 1).map((one) => ({ ...one, kind: "failing" })) });
  await user.click(await screen.findByRole("button", { name: "Write note…" }));
  expect(paramsOf("rules").pane).toBe("new");
  expect(useRuleDrafts.getState().fields).toMatchObject({
    kind: "note",
    server: "git",
    tool: "find",
    advice: "0",
  });
});

test("advice has its room before it comes, and opens its evidence in its own time range", async () => {
  let arrive = () => {};
  const advice = vi.fn<NonNullable<Mocks["advice"]>>(
    () => new Promise((resolve) => (arrive = () => resolve(ADVICE))),
  );
  const { user } = open({ advice });
  await section("Calls over time");
  const head = await section("What to change");
  const room = head.getByRole("status").parentElement as HTMLElement;
  const { height } = room.style;
  await waitFor(() => expect(advice.mock.lastCall?.[1].since).toBe("30d"));
  act(arrive);
  expect(await head.findAllByRole("listitem")).toHaveLength(3);
  expect(room.style.minHeight).toBe(height);

  await user.click(head.getByRole("button", { name: "Show 1 more" }));
  await user.click(head.getByRole("button", { name: "Advice 3" }));
  expect(opened()).toMatchObject({ filter: "advice:3", sort: "tokens", since: "30d" });
});

test("a stream of calls redraws the figures, but does not work out the advice for each", async () => {
  const advice = vi.fn(() => []);
  open({ advice });
  await screen.findByText("Nothing worth changing");
  for (const calls of [26, 27, 28]) {
    mockCommands({ overview: () => ({ ...OVERVIEW, calls }) });
    refresh();
    await screen.findByRole("button", { name: `${calls} calls` });
  }
  expect(advice).toHaveBeenCalledTimes(2);
});

test("a dropped lesson keeps its row, a double click does not undo that, and it can be restored", async () => {
  const decideLesson = vi.fn<NonNullable<Mocks["decideLesson"]>>(() => null);
  const { user } = open({ decideLesson });
  await user.dblClick(await screen.findByRole("button", { name: "Drop this lesson" }));
  await screen.findByText("Dropped");
  await user.click(screen.getByRole("button", { name: "Restore this lesson" }));
  await screen.findByText("8 of 9 calls failed");
  expect(decideLesson.mock.calls.map(([id, { action }]) => `${action} ${id}`)).toEqual([
    "drop 0",
    "restore 0",
  ]);
});

test("advice that cannot be read says so, and the charts stay", async () => {
  open({ advice: () => Promise.reject(problem("disk I/O error")) });
  expect((await (await section("What to change")).findByRole("alert")).textContent).toContain(
    "disk I/O error",
  );
  await section("Errors");
});

test.each(["overview", "listNotices"])("nothing is drawn that a late %s would push down", async (late) => {
  const early = vi.fn(late === "overview" ? () => [NOTICE] : () => OVERVIEW);
  open({ overview: early, listNotices: early, [late]: never } as Mocks);
  await waitFor(() => expect(early).toHaveBeenCalled());
  await act(() => new Promise((resolve) => setTimeout(resolve)));
  expect(screen.queryAllByRole("heading")).toEqual([]);
});

test("a notice that comes or ends while the charts are shown adds and takes no row by itself", async () => {
  const { user } = open({ listNotices: () => [] });
  const attention = await section("Needs attention");
  mockCommands({ listNotices: () => [NOTICE] });
  refresh();
  const waiting = await attention.findByRole("button", { name: "New: Server crashed · db" });
  expect(attention.queryAllByRole("listitem")).toEqual([]);
  await user.click(waiting);
  expect(document.activeElement).toBe(attention.getByRole("button", { name: "Open stderr" }));

  mockCommands({ listNotices: () => [] });
  refresh();
  await attention.findByText("Ended");
  await user.click(attention.getByRole("button", { name: "Dismiss" }));
  expect(attention.queryAllByRole("listitem")).toEqual([]);
});

test("a notice from just before the screen opened has its row at once", async () => {
  queryClient.setQueryData(keys.summaries("notices", null, "3h"), []);
  open({ listNotices: () => [NOTICE] });
  await (await section("Needs attention")).findByRole("listitem");
});

test("the tokens' ranking leads with its share, and marks what is estimated", async () => {
  open();
  const tokens = await section("Tokens by tool");
  await tokens.findByText(/^8 of 10 tools take about 80%/);
  const [, first, second] = tokens.getAllByRole("row").map((row) => row.textContent);
  expect([first, second]).toEqual([
    "tool0git2~300~700~1.0k~4.0kmeasured",
    "tool1git2~300~700~1.0k~4.0kestimated",
  ]);
});

test("a filter that nothing passes can be cleared", async () => {
  const { user } = open({ overview: (filter) => ({ ...OVERVIEW, calls: filter ? 0 : 25 }) }, { filter: "x" });
  const empty = (await screen.findByText("No call matches")).parentElement as HTMLElement;
  await user.click(within(empty).getByRole("button", { name: "Clear the filter" }));
  await screen.findByRole("button", { name: "25 calls" });
});

test("before and after opens on the latest change, takes a time, and ignores the time range", async () => {
  const compare = vi.fn<NonNullable<Mocks["compare"]>>((_filter, _scope, at) => ({
    ...COMPARISON,
    moment: at === MOMENT.id ? MOMENT : null,
  }));
  const { user } = open({ moments: () => [MOMENT], compare }, { filter: "tool:find" });
  await user.keyboard("b");
  expect((await screen.findByRole("region", { name: "Failures" })).textContent).toMatch(
    /Better.*30\.0% before, 5\.0% after.*−25 points, likely from −35 to −15/,
  );
  expect(screen.getByRole("region", { name: "Typical latency" }).textContent).toContain("Not enough calls");
  expect(compare.mock.lastCall?.slice(0, 3)).toMatchObject(["tool:find", { since: null }, MOMENT.id]);

  await user.type(screen.getByRole("textbox", { name: "Or a time" }), "2d{Enter}");
  await screen.findByText("Time");
  expect(paramsOf("overview").compare).toBe("2d");
  await user.click(screen.getByRole("button", { name: "40 calls in 5 sessions" }));
  expect(opened()).toMatchObject({ filter: "tool:find until:then", since: null });
});
