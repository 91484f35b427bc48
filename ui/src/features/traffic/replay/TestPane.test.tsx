import { act, screen, waitFor, within } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import type { ServerEntry, TestOrder, TestOutcome, TestRow, Verdict } from "../../../bindings";
import { paramsOf } from "../../../lib/navigation/location";
import { emitEvent, type Mocks, problem } from "../../../testing/ipc";
import { renderWith } from "../../../testing/render";
import { ShareMenu } from "../sharing/ShareMenu";
import { TestPane } from "./TestPane";

const PATH = "/shop/cart.jsonl";

const entry = (name: string): ServerEntry => ({
  key: { name, project: null },
  config: null,
  command: `node ${name}.js`,
  obstacle: null,
  variables: [],
  headers: null,
});

function replay(title: string, verdict: Verdict, more: Partial<TestRow> = {}): TestRow {
  const lines = [
    { side: "removed", text: "4" },
    { side: "added", text: "5" },
  ] as const;
  const changes = verdict === "changed" ? [{ path: "total", lines: [...lines] }] : [];
  const judged = { verdict, reason: null, comparison: { changes, more: 0 } };
  return {
    line: 3,
    server: "shop",
    method: "tools/call",
    title,
    judged,
    fresh: [],
    stderr: [],
    ...more,
  } as TestRow;
}

const ran = (replays: TestRow[], more = {}): TestOutcome => ({
  is: "ran",
  replays,
  acceptable: 7,
  cancelled: false,
  startFailure: null,
  ...more,
});

function openTest(more: Mocks, { server = "shop", masked = [] as string[] } = {}) {
  return renderWith(<TestPane path={PATH} />, {
    planTest: () => ({ servers: [server], server, plan: { servers: [server], calls: 3, masked, notes: [] } }),
    serverListing: () => ({ servers: [entry("shop"), entry("staging")], problems: [] }),
    ...more,
  });
}

const button = (name: RegExp) => screen.findByRole("button", { name });

test("a test asks before it writes, leads with its differences, and is accepted only on a second question", async () => {
  const fresh = [{ kind: "id", recorded: "cart-1f", replayed: "cart-9c" }] as TestRow["fresh"];
  const replays = [
    replay("open_cart", "same", { fresh }),
    replay("total", "changed"),
    replay("tools", "changed", { method: "tools/list" }),
  ];
  const runTest = vi.fn(
    ({ ticket }: TestOrder): TestOutcome =>
      ticket === 1 ? ran(replays) : { is: "needs_consent", tools: ["open_cart"], ticket: 1 },
  );
  const acceptTest = vi.fn(() => 2);
  const { user } = openTest({ runTest, acceptTest });

  await user.click(await button(/^Run/));
  await screen.findByText(/not marked read-only/);
  expect(runTest.mock.calls).toMatchObject([[{ path: PATH, shown: "node shop.js", ticket: null }]]);
  await user.click(await button(/Send anyway/));
  const results = within(await screen.findByRole("region", { name: "Results of the test" }));
  results.getByText("2 changed · 1 same");
  const rows = results.getAllByRole("listitem").map((row) => row.querySelector("code")?.textContent);
  expect(rows).toEqual(["total", "tools", "open_cart"]);
  expect(results.getByRole("region", { name: "Result" }).textContent).toContain("total−4+5");
  results.getByRole("region", { name: "Definitions" });
  await user.click(await button(/open_cart.*1 fresh/));
  expect(results.getByRole("region", { name: "Treated as fresh" }).textContent).toContain(
    "cart-1f → cart-9c",
  );

  await user.click(await button(/Accept…/));
  const question = within(await screen.findByRole("alertdialog"));
  expect(acceptTest).not.toHaveBeenCalled();
  await user.click(question.getByRole("button", { name: "Accept" }));
  await screen.findByText("Updated cart.jsonl");
  expect(acceptTest).toHaveBeenCalledWith(7);
});

test("a run shows its progress, and once cancelled is neither passed nor acceptable", async () => {
  let end = (_: TestOutcome) => {};
  const { user } = openTest({
    runTest: () => new Promise((resolve) => (end = resolve)),
    cancelTest() {
      end(ran([replay("total", "same")], { cancelled: true, acceptable: null }));
      return null;
    },
  });
  await user.click(await button(/^Run/));
  await screen.findByText("Waiting for the server…");
  await act(() => emitEvent("testProgressed", { calls: 2, failing: 1, signIn: null }));
  await screen.findByText("2 of 3 calls · 1 not passed");
  await user.click(await button(/^Cancel/));
  await screen.findByRole("heading", { name: "Cancelled" });
  expect(screen.queryByRole("button", { name: /Accept/ })).toBeNull();
});

test("a capture's server is chosen by the user, and a secret goes only to the one that it was typed for", async () => {
  const runTest = vi.fn((_: TestOrder): TestOutcome => {
    throw problem("the command of `staging` has changed", "server");
  });
  const { user } = openTest({ runTest }, { server: "theirs", masked: ["token"] });
  expect(await button(/^Run/)).toHaveProperty("disabled", true);
  async function runOn(name: RegExp, secret?: string) {
    await user.click(screen.getByRole("combobox", { name: "Server to test" }));
    await user.click(await screen.findByRole("option", { name }));
    if (secret) await user.type(screen.getByLabelText("token"), secret);
    await user.click(await button(/^Run/));
    expect((await screen.findByRole("alert")).textContent).toContain("has changed");
  }
  await runOn(/shop/, "sesame");
  await runOn(/staging/);
  expect(runTest.mock.calls.map(([{ target, secrets }]) => [target.name, secrets])).toEqual([
    ["shop", [["token", "sesame"]]],
    ["staging", []],
  ]);
});

test("a damaged capture says where", async () => {
  openTest({
    planTest() {
      throw problem("cart.jsonl, line 4: it is cut off", "refused");
    },
  });
  await screen.findByText(/line 4: it is cut off/);
});

test("saving a test takes the calls that led up unless told not to, and opens it", async () => {
  const exported = {
    calls: 2,
    leadUpCalls: 3,
    conversations: 0,
    spans: 0,
    rejectedSpans: 0,
    rejection: null,
  };
  const exportCalls = vi.fn<NonNullable<Mocks["exportCalls"]>>(() => ({ path: PATH, exported }));
  const { user } = renderWith(<ShareMenu />, {
    exportCalls,
    countCalls: () => ({ matching: 2, total: 9, lastCall: 9 }),
  });
  for (const leadUp of [true, false]) {
    await user.click(await button(/Share/));
    await user.click(await screen.findByRole("menuitem", { name: "Save as a test…" }));
    await screen.findByRole("heading", { name: "Save 2 calls as a test" });
    if (!leadUp) await user.click(screen.getByRole("checkbox"));
    await user.click(await button(/^Save…/));
    await waitFor(() =>
      expect(exportCalls.mock.lastCall?.[2]).toMatchObject({ leadUp, conversation: false }),
    );
  }
  await screen.findByText(`Saved 2 calls and 3 earlier calls to ${PATH}.`);
  expect(paramsOf("traffic").test).toBe(PATH);
});
