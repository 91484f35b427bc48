import { fireEvent, screen, waitFor, within } from "@testing-library/react";
import { beforeEach, expect, test, vi } from "vitest";
import type { CallEdit, CallReport, ListedCall, OutputLine, ReplayPlan } from "../../bindings";
import { refresh } from "../../lib/data/client";
import { useLayouts } from "../../lib/layout";
import { history, openScreen, paramsOf, useLocation } from "../../lib/navigation/location";
import { aCall, aReport, FILTER_MOCKS, textResult } from "../../testing/calls";
import { clipboard, type Mocks, mockCommands, never, problem } from "../../testing/ipc";
import { renderWith } from "../../testing/render";
import { TrafficScreen } from "./TrafficScreen";

// The editors need a page that is laid out. The window's tests have the real ones.
vi.mock("../../components/payload/CodeView", () => ({
  default: ({ text }: { text: string }) => <pre>{text}</pre>,
}));
vi.mock("../../components/json-editor/Editor", () => ({
  default: ({
    label,
    value,
    onChange,
  }: {
    label: string;
    value: string;
    onChange: (text: string) => void;
  }) => <textarea aria-label={label} value={value} onChange={({ target }) => onChange(target.value)} />,
}));

beforeEach(() => {
  vi.spyOn(HTMLElement.prototype, "offsetWidth", "get").mockReturnValue(1200);
  vi.spyOn(HTMLElement.prototype, "clientHeight", "get").mockReturnValue(600);
});

const FAILED = { status: "tool_error", errorMessage: "no stock", failure: "no stock" } as const;

/** `calls` are newest first, and the test may add to them. */
function openTraffic(calls: ListedCall[], report: Partial<CallReport> = {}, more: Mocks = {}) {
  const upTo = (last: number | null) => calls.filter(({ id }) => id <= (last ?? id));
  return renderWith(<TrafficScreen />, {
    ...FILTER_MOCKS,
    listCalls: (_, { lastCall }) => upTo(lastCall),
    countCalls: (_, { lastCall }) => {
      const matching = upTo(lastCall).length;
      return { matching, total: matching, lastCall: calls[0]?.id ?? 0 };
    },
    getCall(id) {
      const call = calls.find((call) => call.id === id);
      if (!call) throw problem(`there is no call ${id}`);
      return aReport(call, report);
    },
    locateCall: () => null,
    timeline: never,
    listNotices: () => [],
    callChecks: () => ({ server: "shop", protocolVersions: [], checkedAt: null, findings: [] }),
    appInfo: never,
    ...more,
  });
}

const row = (text: RegExp) => screen.findByRole("row", { name: text });
const pane = async () => within(await screen.findByRole("complementary", { name: "Call" }));
const cells = (column: string) =>
  [...document.querySelectorAll(`td.cell-${column}`)].map((cell) => cell.textContent);
const line = (text: string) =>
  ({ id: 1, role: "stderr", at: "2026-03-10T08:00:00Z", text, cut: false }) as OutputLine;

test("a failed row shows its message, and its pane the arguments beside the result", async () => {
  const { user } = openTraffic([aCall(2, FAILED), aCall(1)], {
    result: textResult("no stock", { isError: true }),
  });
  await user.click(await row(/no stock/));
  expect(cells("arguments")).toEqual(["no stock", "page: 1"]);
  const call = await pane();
  await within(await call.findByRole("region", { name: "Arguments" })).findByText('{"page":2}');
  await within(call.getByRole("region", { name: "Result · Text" })).findByText("no stock");
  call.getByText("≈ 30 tokens");
  call.getByText("page: number");
});

test("a result that the client changed is marked, and leads to what the model got", async () => {
  const { user } = openTraffic([aCall(2, { resultChanges: ["file"] }), aCall(1, { resultChanges: [] })], {
    received: { text: "Saved to a.txt", bytes: 14, cut: false },
  });
  await user.click(await screen.findByRole("img", { name: "Changed by the client" }));
  const call = await pane();
  await call.findByText(/saved this result to a file/);
  await user.click(call.getByRole("button", { name: "See what it got" }));
  call.getByRole("tab", { name: "Model got", selected: true });
  await call.findByText("Saved to a.txt");
});

const editOf = (rest: Partial<CallEdit>): CallEdit => ({
  rules: [{ id: "3", action: "cap" }],
  intervention: null,
  sentTokens: 9000,
  deliveredTokens: 2000,
  tokensKeptOut: 7000,
  tokensReadBack: 0,
  continues: null,
  ...rest,
});
const delivered = { result: textResult("from Scry"), error: null, approximate: false, readOnBy: [] };

test("a call that a rule edited is marked, and shows what the client got and what the server sent", async () => {
  const { user } = openTraffic([aCall(2, { edit: editOf({}) }), aCall(1)], { delivered });
  await user.click(await screen.findByRole("img", { name: "Changed by a rule" }));
  const call = await pane();
  await call.findByText("from Scry");
  await user.click(call.getByRole("radio", { name: "Server sent ~9.0k" }));
  await call.findByText("result 2");
  await user.click(call.getByRole("button", { name: "Rule 3" }));
  expect(paramsOf("rules").rule).toBe(3);
});

test("a planned failure is shown as Scry's, and can be copied", async () => {
  const edit = editOf({ rules: [{ id: "3", action: "fail" }], intervention: "answered" });
  const { user } = openTraffic([aCall(1, { ...FAILED, edit })], { result: null, delivered });
  await user.click(await screen.findByRole("img", { name: "Planned fault" }));
  const call = await pane();
  await within(await call.findByRole("region", { name: "Result from Scry · Text" })).findByText("from Scry");
  expect(call.queryByRole("radio", { name: /Server sent/ })).toBeNull();
  await user.keyboard("c");
  await waitFor(() => expect(clipboard).toEqual([delivered.result]));
});

test("a call that crashed its server shows the stack", async () => {
  const stderr = [line("\u001b[31mTypeError: no cart\u001b[0m"), line("    at total (cart.js:4)")];
  const crash = { message: "The server exited with code 1 during this call.", stderr, stderrCut: false };
  openScreen("traffic", { call: 1 });
  openTraffic([aCall(1, { status: "lost", failure: "The server crashed" })], { result: null, crash });
  expect((await (await pane()).findByRole("alert")).textContent).toBe(`The server crashed${crash.message}`);
  expect((await screen.findByText(/cart\.js/)).textContent).toBe(
    "TypeError: no cart\n    at total (cart.js:4)",
  );
});

test("a JSON-RPC error shows its code and message, and the tabs lead to its messages and stderr", async () => {
  const error = '{"code":-32603,"message":"the pool is exhausted"}';
  const request = {
    id: 7,
    role: "request",
    direction: "client_to_server",
    size: 9,
  } as CallReport["frames"][0];
  openScreen("traffic", { call: 1 });
  const { user } = openTraffic(
    [aCall(1, { status: "rpc_error", errorType: "-32603" })],
    { result: null, error, frames: [request], stderr: [line("pool: 0 free")] },
    { getFrame: () => '{"method":"tools/call"}' },
  );
  const call = await pane();
  expect((await call.findByRole("alert")).textContent).toBe("the pool is exhausted");
  call.getByText("-32603");
  await user.keyboard("]]");
  await call.findByText('{"method":"tools/call"}');
  await user.keyboard("]");
  await call.findByText(/pool: 0 free$/);
  expect(paramsOf("traffic").tab).toBe("Stderr");
});

test("Markdown is rendered, but its HTML, images and links do nothing", async () => {
  const words =
    '# Report\n\n**2** <b onclick="x()">raw</b>\n\n![chart](http://127.0.0.1:9/c.png) [docs](http://127.0.0.1:9/d)';
  openScreen("traffic", { call: 1 });
  const { user } = openTraffic([aCall(1)], { result: textResult(words) });
  await screen.findByRole("heading", { name: "Report" });
  expect(document.querySelector(".markdown")?.textContent).toContain('<b onclick="x()">raw</b>');
  expect(document.querySelector(".markdown :is(a, img, b)")).toBeNull();
  await user.click(screen.getByText("docs"));
  expect(clipboard).toEqual(["http://127.0.0.1:9/d"]);
});

test("a head sorts, again reverses, and Back undoes it", async () => {
  const listCalls = vi.fn<NonNullable<Mocks["listCalls"]>>(() => [aCall(1)]);
  const { user } = openTraffic([aCall(1)], {}, { listCalls });
  const asked = (sort: string, descending: boolean) =>
    waitFor(() => expect(listCalls.mock.lastCall?.[2]).toMatchObject({ sort, descending }));
  await user.click(await screen.findByRole("button", { name: "Tokens" }));
  await asked("tokens", true);
  await user.click(screen.getByRole("button", { name: "Tokens" }));
  await asked("tokens", false);
  expect(document.querySelector('[aria-sort="ascending"]')?.textContent).toBe("Tokens");
  history.back();
  await asked("tokens", true);
});

test("a column is resized from its head by keyboard, hidden from the heads' menu, and reset", async () => {
  const { user } = openTraffic([aCall(1)]);
  await row(/page: 1/);
  const width = () =>
    Number(screen.getByRole("separator", { name: "Resize Tool" }).getAttribute("aria-valuenow"));
  const before = width();
  screen.getByRole("button", { name: "Tool" }).focus();
  await user.keyboard("{ArrowRight}{ArrowRight}");
  expect(width()).toBe(before + 20);
  expect(useLayouts.getState()["traffic.columns"]).toEqual({ tool: before + 20 });

  await user.keyboard("{ContextMenu}");
  await user.click(await screen.findByRole("menuitemradio", { name: "Agent" }));
  expect(cells("agent")).toEqual([]);
  fireEvent.contextMenu(screen.getByRole("button", { name: "Tool" }));
  await user.click(await screen.findByRole("menuitem", { name: "Reset the columns" }));
  expect([cells("agent"), width()]).toEqual([["main"], before]);
});

test("a right click acts on its own row without opening it, and the menu key on the selected one", async () => {
  const editFilter = vi.fn(() => "-tool:order");
  const { user } = openTraffic(
    [aCall(2, { tool: "order", ...FAILED }), aCall(1, { turnId: 5 })],
    {},
    { editFilter },
  );
  async function choose(name: RegExp) {
    fireEvent.contextMenu(await row(/order/));
    await user.click(await screen.findByRole("menuitem", { name }));
  }
  await choose(/Copy the arguments/);
  await choose(/Copy the error message/);
  await waitFor(() => expect(clipboard).toEqual(['{"page":2}', "no stock"]));
  await choose(/Filter out this tool/);
  await screen.findByRole("button", { name: "Remove -tool:order" });
  expect(editFilter).toHaveBeenCalledWith("", { do: "like", call: 2, by: "tool", hide: true });
  expect(paramsOf("traffic").call).toBeNull();

  await user.click(await row(/page: 1/));
  await user.keyboard("{Shift>}{F10}{/Shift}");
  await user.click(await screen.findByRole("menuitem", { name: /Open its turn/ }));
  expect([useLocation.getState().screen, paramsOf("agents").turn]).toEqual(["agents", 5]);
});

test("rows stay put while a call is open, and the new ones are counted", async () => {
  const calls = [aCall(1)];
  const { user } = openTraffic(calls);
  await user.click(await row(/page: 1/));
  await screen.findByText("result 1");
  calls.unshift(aCall(2));
  refresh();
  await screen.findByRole("button", { name: /1 new call/ });
  expect(cells("arguments")).toEqual(["page: 1"]);
  await user.keyboard("n");
  await waitFor(() => expect(cells("arguments")).toEqual(["page: 2", "page: 1"]));
});

test("progress is folded under its call, and a server's request is marked", async () => {
  const progress = { progress: 2, total: 2, message: null };
  const updates = [1, 2].map((id) => ({ ...progress, id, progress: id, at: new Date().toISOString() }));
  const roots = aCall(1, { tool: null, method: "roots/list", direction: "server_to_client" });
  const { user } = openTraffic(
    [aCall(2, { progress: { updates: 2, ...progress } }), roots],
    {},
    { listProgress: () => updates },
  );
  await user.click(await screen.findByRole("button", { name: "2 progress updates" }));
  await waitFor(() => expect(cells("progress")).toEqual(["1 of 2", "2 of 2"]));
  await user.click(await row(/From the server.*roots\/list/));
  await (await pane()).findByText("shop, asking the client");
});

test("Pin and Delete mean the selected call while the pane still shows the one before", async () => {
  const calls = [aCall(2, { tool: "newer" }), aCall(1, { tool: "older" })];
  const pinCall = vi.fn(() => null);
  const deleteTraces = vi.fn(never);
  const { user } = openTraffic(calls, {}, { pinCall, deleteTraces });
  await user.click(await row(/newer/));
  await screen.findByText("result 2");

  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  mockCommands({ getCall: (id) => held.then(() => aReport(aCall(id, { tool: "older" }))) });
  await user.keyboard("j{Shift>}p{/Shift}{Delete}");
  screen.getByRole("heading", { name: "newer" });
  release();
  const question = within(await screen.findByRole("alertdialog", { name: /older/ }));
  expect(pinCall.mock.calls).toEqual([[1, true]]);
  expect(deleteTraces).not.toHaveBeenCalled();
  await user.click(question.getByRole("button", { name: "Delete" }));
  await waitFor(() => expect(deleteTraces.mock.calls).toEqual([[{ of: "calls", which: [1] }]]));
});

test("a selected call that has been deleted says so", async () => {
  openScreen("traffic", { call: 9 });
  openTraffic([aCall(1)]);
  await screen.findByText("This call is no longer stored");
});

test("Replay keeps what was typed over a change of screen, and sends that once it may", async () => {
  const server = { name: "shop", project: null } as ReplayPlan["server"];
  const plan = { server, command: "node shop.js", unstartable: null, handshake: null, obstacle: null };
  const replayCall = vi
    .fn<NonNullable<Mocks["replayCall"]>>(never)
    .mockReturnValueOnce({ is: "needs_consent", ticket: 3 });
  const mocks: Mocks = {
    planReplay: () => ({ ...plan, inputSchema: null }),
    validateInput: () => [],
    benchViews: () => [],
    listRuns: () => [],
    replayCall,
  };
  const calls = [aCall(1, { source: "transcript" })];
  const first = openTraffic(calls, {}, mocks);
  await first.user.click(await row(/page: 1/));
  await screen.findByText("result 1");
  await first.user.keyboard("r");
  fireEvent.change(await screen.findByRole("textbox", { name: "Arguments" }), {
    target: { value: '{"page": 7}' },
  });
  first.unmount();

  const { user } = openTraffic(calls, {}, mocks);
  await screen.findByDisplayValue('{"page": 7}');
  await user.click(screen.getByRole("button", { name: /^Send/ }));
  await user.click(await screen.findByRole("button", { name: "Send anyway" }));
  await waitFor(() => expect(replayCall).toHaveBeenCalledTimes(2));
  expect(replayCall.mock.lastCall?.[0]).toMatchObject({ id: 1, arguments: '{"page": 7}', ticket: 3 });
});

test("a diff against a baseline follows the selection", async () => {
  const same = { changes: [], more: 0 };
  const diffCalls = vi.fn(() => ({ arguments: same, answer: same }));
  openScreen("traffic", { call: 3, panel: "diff" });
  const { user } = openTraffic([aCall(3), aCall(2), aCall(1)], {}, { diffCalls, editFilter: () => "" });
  await waitFor(() => expect(diffCalls).toHaveBeenLastCalledWith(2, 3));
  await user.click(screen.getByRole("button", { name: "Use as baseline" }));
  await user.click(await row(/page: 1/));
  await waitFor(() => expect(diffCalls).toHaveBeenLastCalledWith(3, 1));
});

test("an export gets the filter as it is typed, and its refusal stays on screen", async () => {
  const exportCalls = vi
    .fn<NonNullable<Mocks["exportCalls"]>>()
    .mockRejectedValue(problem("bad filter term"));
  const { user } = openTraffic([aCall(1)], {}, { exportCalls });
  await user.keyboard("/staus:error");
  await user.click(screen.getByRole("button", { name: "Share" }));
  await user.click(await screen.findByRole("menuitem", { name: /Export as CSV/ }));
  await screen.findAllByText(/Nothing was exported: bad filter term/);
  expect(exportCalls.mock.lastCall?.[0]).toBe("staus:error");
});

test("a call is copied as a bug report by its key and from its menu", async () => {
  openScreen("traffic", { call: 4 });
  const { user } = openTraffic([aCall(4, FAILED)], {}, { bugReport: (id) => `## call ${id}` });
  await user.click(await (await pane()).findByRole("button", { name: "More actions" }));
  await user.click(await screen.findByRole("menuitem", { name: /Copy as bug report/ }));
  await screen.findByText("Copied the bug report");
  await user.keyboard("b");
  await waitFor(() => expect(clipboard).toEqual(["## call 4", "## call 4"]));
});
