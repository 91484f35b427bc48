import { act, fireEvent, screen, waitFor, within } from "@testing-library/react";
import { expect, test } from "vitest";
import type { Advice } from "../../bindings";
import { queryClient } from "../../lib/data/client";
import { keys } from "../../lib/data/keys";
import { history, openScreen, paramsOf } from "../../lib/navigation/location";
import { showProposal, startRule } from "../../lib/rules/drafts";
import { FILTER_MOCKS } from "../../testing/calls";
import { type Mocks, never, problem } from "../../testing/ipc";
import { renderWith } from "../../testing/render";
import { anEffect, aRule, CAP, previewOf, ruleFile } from "../../testing/rules";
import { RulesScreen } from "./RulesScreen";

function open(file = ruleFile(), more: Mocks = {}) {
  return renderWith(<RulesScreen />, {
    ...FILTER_MOCKS,
    ...file.mocks,
    advice: () => [],
    listServers: () => ["shop"],
    serverListing: () => ({ servers: [], problems: [] }),
    toolNames: () => ["order", "search"],
    countCalls: () => ({ matching: 1, total: 1, lastCall: 1 }),
    ...more,
  });
}

const button = (name: string | RegExp) => screen.findByRole<HTMLButtonElement>("button", { name });
const region = async (name: string) => within(await screen.findByRole("region", { name }));

function advised(id: string, tokens = 9000) {
  const rule = { ...CAP, advice: id };
  const stake = { calls: 7, failed: 0, sessions: 2, tokens };
  return {
    id,
    kind: "large-results",
    message: `Because of ${id}.`,
    ...stake,
    rule,
    answeredBy: null,
  } as Advice;
}

async function addButton() {
  const add = await button(/^Add (rule|\d+ rules)/);
  await waitFor(() => expect(add.disabled).toBe(false));
  return add;
}

test("a rule says whether it helped, and opens the calls that it touched", async () => {
  const costly = anEffect({
    verdict: "does_not_help",
    summary: "It costs more than it saves.",
    query: "rule:2",
  });
  const { user } = open(ruleFile([aRule(1, {}, { effect: anEffect() }), aRule(2, {}, { effect: costly })]));
  await (await region("Rule 1")).findByText("~48.0k");
  await user.keyboard("j");
  const rule = await region("Rule 2");
  rule.getByText("It costs more than it saves.");
  rule.getByText("does not help");
  await user.click(rule.getByRole("button", { name: "12 calls touched" }));
  await waitFor(() => expect(paramsOf("traffic").filter).toBe("rule:2"));
});

test("failures before and after are counted, even with too few calls to compare", async () => {
  const side = (query: string, calls: number) => ({ query, calls, sessions: 2 });
  const rate = { before: null, after: null, change: null, verdict: "not_enough_calls", summary: "" } as const;
  const effect = anEffect({ failures: { before: side("old", 52), after: side("new", 4), rate } });
  open(ruleFile([aRule(1, {}, { effect })]), {
    countCalls: (query) => ({ matching: query === "old status:error" ? 19 : 0, total: 56, lastCall: 56 }),
  });
  await button("19 failed");
  await (await region("Before and after")).findByText(/none failed/);
});

test("a second Delete removes no other rule, and Undo brings the first back", async () => {
  const file = ruleFile([aRule(1), aRule(2)]);
  const { user } = open(file);
  await region("Rule 1");
  await user.keyboard("{Delete}");
  await screen.findByText("Rule 1 has been removed");
  await user.keyboard("{Delete}");
  expect(file.ids()).toEqual([2]);
  await user.click(await button(/^Undo/));
  await region("Rule 1");
});

test("an advised rule is added once its text has been shown, and by no second click or held key", async () => {
  const file = ruleFile();
  const advice = advised("a-1");
  const { rule } = advice;
  const { user } = open(file, { advice: () => [advice, { ...advice, id: "b", answeredBy: 4 }] });
  await user.click(await button("See 1 advised rule"));
  (await region("What the model gets")).getByText(/^Scry’s .*2000/);
  (await region("On past calls")).getByText("It would have touched 7 calls.");

  const add = await addButton();
  fireEvent.click(add, { detail: 2 });
  fireEvent.keyDown(document.body, { key: "Enter", ctrlKey: true, repeat: true });
  await user.click(add);
  await region("Rule 1");
  expect(file.addRules.mock.calls).toEqual([[[rule]]]);
  expect(screen.queryByText("Advised, and not added")).toBeNull();
  await user.keyboard("u");
  await screen.findByText("No rules yet");
});

test("the location holds the proposal, for a restart and for Back, and J adds no step to go back through", async () => {
  openScreen("rules", { pane: "proposal", advice: "b" });
  const { user } = open(ruleFile(), { advice: () => [advised("a"), advised("b"), advised("c", 3000)] });
  await screen.findByText("Because of b.");
  await user.click(await button(/~3\.0k tokens/));
  await screen.findByText("Because of c.");
  await user.keyboard("kk");
  await screen.findByText("Because of a.");
  act(() => history.back());
  await screen.findByText("Because of b.");
});

test("a proposal that has gone gives way to its own rule, and to no other", async () => {
  openScreen("rules", { pane: "proposal", advice: "b" });
  open(ruleFile([aRule(1), aRule(2, { advice: "b" })]));
  await region("Rule 2");
  act(() => openScreen("rules", { pane: "proposal", advice: "c" }));
  await screen.findByText("This rule is no longer advised");
});

test("a rule that the command line adds takes its proposal off the list", async () => {
  let file = ruleFile();
  let answeredBy: number | null = null;
  open(file, { listRules: () => file.mocks.listRules(), advice: () => [{ ...advised("a"), answeredBy }] });
  await screen.findByText("Advised, and not added");
  [file, answeredBy] = [ruleFile([aRule(1)]), 1];
  await act(() => queryClient.invalidateQueries({ queryKey: keys.settings("rules") }));
  await waitFor(() => expect(screen.queryByText("Advised, and not added")).toBeNull());
});

test("with no rules, no button is offered that late advice would push aside", async () => {
  open(ruleFile(), { advice: never });
  await screen.findByText("Reading the advice…");
  expect(screen.queryByText("No rules yet")).toBeNull();
});

test("a proposal whose preview has not come cannot be added", async () => {
  showProposal({ title: "Lesson", reason: "", draft: CAP });
  open(ruleFile(), { previewRule: never });
  expect((await button(/^Add rule/)).disabled).toBe(true);
});

test("the form adds only what its preview shows", async () => {
  const file = ruleFile();
  openScreen("rules", { pane: "new" });
  const { user } = open(file);
  await user.click(await screen.findByRole("radio", { name: "Fail" }));
  for (const [field, option] of [
    ["Server", "shop"],
    ["Tool", "order"],
    ["Ends after", "5 minutes"],
  ]) {
    await user.click(screen.getByRole("combobox", { name: field }));
    await user.click(await screen.findByRole("option", { name: option }));
  }
  const text = screen.getByRole("textbox", { name: "Text" });
  await user.type(text, "No");
  const add = await addButton();
  fireEvent.change(text, { target: { value: "No stock" } });
  expect(add.disabled).toBe(true);
  await screen.findByText(/^Scry’s .*No stock/);
  await user.click(await addButton());
  await region("Rule 1");
  const action = { kind: "fail", text: "No stock" };
  expect(file.addRules.mock.calls).toEqual([[[{ ...CAP, tool: "order", action, forMs: 300_000 }]]]);
});

test("a filter that does not parse stops the rule, rather than being left out of it", async () => {
  startRule({ server: "shop", kind: "hide" });
  const { user } = open(ruleFile(), {
    previewRule(draft) {
      if (draft.when) throw problem(`\`${draft.when}\` is no term`, "bad_filter");
      return previewOf(draft);
    },
  });
  const add = await addButton();
  await user.type(screen.getByRole("combobox", { name: "Only for calls that match" }), "x:y");
  await screen.findByText(/Cannot be added/);
  expect(add.disabled).toBe(true);
});

test("an import shows each rule's text, and adds those that are checked and new", async () => {
  const file = ruleFile([aRule(1)]);
  const note = (text: string) => ({ ...CAP, tool: text, action: { kind: "note" as const, text } });
  const rules = [previewOf(CAP, { existing: 1 }), previewOf(note("kind")), previewOf(note("odd"))];
  const { user } = open(file, {
    chooseFiles: () => ["/tmp/team.json"],
    previewRulesImport: () => ({ rules, skipped: ["The file's rule 9 cannot be read"] }),
  });
  await user.click(await button("Import rules"));
  const pane = await region("Import");
  pane.getByText(/^Scry’s .*odd/);
  pane.getByText(/rule 9 cannot be read/);
  await user.click(pane.getByRole("checkbox", { name: /odd/ }));
  expect(file.ids()).toEqual([1]);
  await user.click(await addButton());
  await region("Rule 2");
  expect(file.addRules.mock.calls).toEqual([[[note("kind")]]]);
});

test("rules that cannot be read or applied say why", async () => {
  const unreadable = [{ id: 2, server: "shop", cause: "unknown action" }];
  open(ruleFile([aRule(1, {}, { problems: ["The result was too large to cap."] })], { unreadable }));
  await screen.findByText(/Rule 2 for shop cannot be read, and lets traffic through/);
  (await region("Rule 1")).getByText("The result was too large to cap.");
});
