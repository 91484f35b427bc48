import assert from "node:assert/strict";
import { test } from "node:test";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { referenceServer } from "./harness/clients.mjs";
import { ARGUMENTS, COUNT, createScene, filterBy, SELECTED, TOOLS } from "./harness/scene.mjs";
import { Key } from "./harness/window.mjs";

const said = (...words) => words.map((word) => `words: "${word}"`);

test("a column head sorts the calls, and a second click reverses them", async (t) => {
  const { serve, launch } = createScene(t);
  const { call } = await serve("shop");
  for (const count of [20, 300, 1]) await call("lines", { count });
  const window = await launch();
  await filterBy(window, "tool:lines");
  await window.shows(ARGUMENTS, ["count: 1", "count: 300", "count: 20"]);

  await window.click("th button", "Size");
  await window.shows(ARGUMENTS, ["count: 300", "count: 20", "count: 1"]);
  await window.click("th button", "Size");
  await window.shows(ARGUMENTS, ["count: 1", "count: 20", "count: 300"]);
  await window.shows('th[aria-sort="ascending"]', ["Size"]);
});

test("Pause holds the view and counts what is waiting", async (t) => {
  const { serve, launch } = createScene(t);
  const { call } = await serve("shop");
  const window = await launch();
  await window.shows(TOOLS, ["initialize"]);

  await window.type("p");
  await window.find('[role="radio"]', "Paused");
  await call("say", { words: "one" });
  await call("say", { words: "two" });
  await window.find('[role="radio"]', "Paused 2 waiting");
  assert.deepEqual(await window.texts(TOOLS), ["initialize"]);

  await window.click('[role="radio"]', "Live");
  await window.shows(TOOLS, ["say", "say", "initialize"]);
});

test("rows stay put while a call is open, and a running call still finishes", async (t) => {
  const { serve, launch } = createScene(t);
  const { call } = await serve("shop");
  const window = await launch();
  const held = call("hold");
  await window.click(".call-row", /hold running/);
  await window.find(".pane-note", "No reply has come yet");

  await call("release");
  await held;
  await window.find(".call-arrivals", "1 new call");
  await window.find(SELECTED, /hold ok/);
  await window.shows(".pane .cm-content", ["released"]);
  assert.deepEqual(await window.texts(TOOLS), ["hold", "initialize"]);

  await window.type("n");
  await window.shows(TOOLS, ["release", "hold", "initialize"]);
  await window.find(SELECTED, /hold/);
});

test("the keyboard reaches both ends of thousands of calls, of which only a screenful is drawn", async (t) => {
  const { serve, launch } = createScene(t);
  const { call } = await serve("shop");
  for (let number = 1; number <= 2000; number++) await call("say", { words: `${number}` });
  const window = await launch();
  await window.shows(COUNT, ["2,001 calls"]);
  await window.find(ARGUMENTS, said(2000)[0]);

  await window.type("jjjk");
  await window.shows(`${SELECTED} .cell-arguments`, said(1999));
  await window.type(Key.END);
  await window.find(SELECTED, /initialize/);
  await window.type("k");
  await window.shows(".pane .cm-content", ["1"]);
  await window.gone(".pane", () => window.type(Key.ESCAPE));

  const before = await window.texts(ARGUMENTS);
  assert.ok(before.length < 60, `${before.length} rows are drawn`);
  await call("say", { words: "late" });
  await window.find(".call-arrivals", "1 new call");
  assert.deepEqual(await window.texts(ARGUMENTS), before);
  await window.click(".call-arrivals");
  await window.find(ARGUMENTS, said("late")[0]);
});

test("progress is folded under its call", async (t) => {
  const { serve, launch } = createScene(t);
  const { call } = await serve("everything", referenceServer("everything"));
  await call("trigger-long-running-operation", { duration: 0.3, steps: 3 }, { onprogress() {} });
  const window = await launch();
  await window.shows(TOOLS, ["trigger-long-running-operation", "initialize"]);
  await window.lacks(".progress-row");

  await window.click(".progress-toggle", "3");
  await window.shows(".cell-progress, .cell-tool code", [
    "trigger-long-running-operation",
    "1 of 3",
    "2 of 3",
    "3 of 3",
    "initialize",
  ]);
  await window.type("j");
  await window.find(".pane h2", "trigger-long-running-operation");
  await window.gone(".progress-row", () => window.type(Key.ARROW_LEFT));
});

test("a request from the server to the client is marked", async (t) => {
  const { serve, launch } = createScene(t);
  const { client, call } = await serve("everything", referenceServer("everything"), {
    capabilities: { roots: {} },
  });
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [] }));
  await call("get-roots-list");
  const window = await launch();
  await window.click(".call-row:has(.from-server)", /roots\/list/);
  await window.find('[aria-label="Made by"]', /everything, asking the client/);
  assert.deepEqual([...new Set(await window.texts(".from-server + code"))], ["roots/list"]);
});

test("dragging across the strip narrows the table to that time", async (t) => {
  const { serve, launch } = createScene(t);
  await serve("shop");
  const window = await launch();
  await window.shows(TOOLS, ["initialize"]);
  const from = await window.find(".chart-column:nth-of-type(10)");
  const to = await window.find(".chart-column:nth-of-type(20)");
  await window.driver.actions().move({ origin: from }).press().move({ origin: to }).release().perform();

  await window.shows(".chip .muted", ["since:", "until:"]);
  await window.shows(COUNT, ["0 of 1 call"]);
  await window.click("button", "Clear the filter");
  await window.click(".chart-whole");
  await window.shows(COUNT, ["1 of 1 call"]);
});
