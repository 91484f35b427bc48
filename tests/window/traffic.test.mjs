import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually } from "./harness/eventually.mjs";
import { ARGUMENTS, COUNT, createScene, RESULT, SELECTED, TOOLS } from "./harness/scene.mjs";
import { Key } from "./harness/window.mjs";

const said = (...words) => words.map((word) => `words: "${word}"`);

const widthOf = (window, selector) =>
  window.evaluate((selector) => document.querySelector(selector).offsetWidth, selector);

test("live calls", async (t) => {
  const { serve, launch } = createScene(t);
  const { call } = await serve("shop");
  const window = await launch();
  await window.shows(TOOLS, ["initialize"]);

  await t.test("are narrowed to a time by a drag across the histogram", async () => {
    const from = await window.find(".chart-column:nth-of-type(10)");
    const to = await window.find(".chart-column:nth-of-type(20)");
    await window.driver.actions().move({ origin: from }).press().move({ origin: to }).release().perform();
    await window.shows(".chip .muted", ["since:", "until:"]);
    await window.shows(COUNT, ["0 of 1 call"]);
    await window.click("button", "Clear the filter");
    await window.click(".chart-whole");
    await window.shows(COUNT, ["1 of 1 call"]);
    await window.gone(".chip", () => window.type("x"));
  });

  await t.test("wait and are counted during a pause", async () => {
    await window.type("p");
    await window.find('[role="radio"]', "Paused");
    await call("say", { words: "one" });
    await call("say", { words: "two" });
    await window.find('[role="radio"]', "Paused 2 waiting");
    assert.deepEqual(await window.texts(TOOLS), ["initialize"]);
    await window.click('[role="radio"]', "Live");
    await window.shows(TOOLS, ["say", "say", "initialize"]);
  });

  await t.test("move no row while one is open, and a running one still finishes", async () => {
    const held = call("hold");
    await window.click(".call-row", /hold running/);
    await window.find(".pane-note", "No response has come yet");
    await call("release");
    await held;
    await window.find(".call-arrivals", "1 new call");
    await window.find(SELECTED, /hold ok/);
    await window.shows(RESULT, ["released"]);
    assert.deepEqual(await window.texts(TOOLS), ["hold", "say", "say", "initialize"]);
    await window.type("n");
    await window.shows(TOOLS, ["release", "hold", "say", "say", "initialize"]);
    await window.find(SELECTED, /hold/);
  });
});

test("thousands of calls", async (t) => {
  const { sandbox, serve, launch } = createScene(t);
  const { call } = await serve("shop");
  for (let number = 1; number <= 2000; number++) await call("say", { words: `${number}` });
  const window = await launch();
  await window.shows(COUNT, ["2,001 calls"]);
  await window.find(ARGUMENTS, said(2000)[0]);

  await t.test("can be walked to both ends by keyboard, while only a screenful is drawn", async () => {
    await window.type("jjjk");
    await window.shows(`${SELECTED} .cell-arguments`, said(1999));
    await window.type(Key.END);
    await window.find(SELECTED, /initialize/);
    await window.type("k");
    await window.shows(RESULT, ["1"]);

    const before = await window.texts(ARGUMENTS);
    assert.ok(before.length < 60, `${before.length} rows are drawn`);
    await call("say", { words: "late" });
    await window.find(".call-arrivals", "1 new call");
    assert.deepEqual(await window.texts(ARGUMENTS), before);
  });

  await t.test("keep a dragged column, and the place of the open call, over a restart", async () => {
    const wider = (await widthOf(window, "th.cell-server")) + 40;
    const origin = await window.find('[aria-label="Resize Server"]');
    await window.driver.actions().move({ origin }).press().move({ origin, x: 40 }).release().perform();
    await eventually(async () => assert.equal(await widthOf(window, "td.cell-server"), wider));
    const saved = () => readFileSync(join(sandbox.data, "view.json"), "utf8");
    await eventually(() => assert.match(saved(), new RegExp(`"server":${wider}`)));
    await window.close();

    const again = await launch([]);
    await again.shows(`${SELECTED} .cell-arguments`, said(1));
    assert.equal(await widthOf(again, "td.cell-server"), wider);
    await again.type("k");
    await again.shows(RESULT, ["2"]);

    // WebDriver has no menu key, and its right click is no real one.
    const xdotool = (...args) =>
      execFileSync("xdotool", args, { env: { ...sandbox.env, DISPLAY: again.desktop.display } });
    xdotool("mousemove", "500", "400", "click", "3");
    await again.find('.call-row[data-menu="true"][aria-selected="false"]');
    await again.gone('[role="menu"]', () => again.click('[role="menuitem"]', "Pin"));
    await again.find('.call-row[aria-selected="false"] [aria-label="Pinned"]');
    xdotool("key", "Menu");
    await again.find(`${SELECTED}[data-menu="true"]`);
    await again.click('[role="menuitem"]', "Filter out this tool");
    await again.shows(TOOLS, ["initialize"]);
  });
});
