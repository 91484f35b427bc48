// On Windows the app's web view is Chromium.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { referenceServer } from "../window/harness/clients.mjs";
import { atTurn, OPTIONS } from "../window/harness/game.mjs";
import { createScene } from "../window/harness/scene.mjs";
import { SCREENS } from "../window/harness/screens.mjs";
import { recordedRun } from "../window/harness/transcripts.mjs";
import { Key } from "../window/harness/window.mjs";
import { openInChromium } from "./browser.mjs";

const OTHER_TABS = 'main [role="tab"][aria-selected="false"], .settings .pick-row:not([aria-current="true"])';

test("in Chromium", async (t) => {
  const scene = createScene(t);
  const { sandbox } = scene;
  const mcpServers = { everything: referenceServer("everything") };
  writeFileSync(join(sandbox.home, ".claude.json"), JSON.stringify({ mcpServers }));
  const run = recordedRun(sandbox, "foreground");
  await run.replayWire();
  run.writeTranscripts();
  for (const action of [
    ["--hint", "Try another size."],
    ["--delay", "1ms"],
  ])
    sandbox.scry("rules", "add", "--server", "store", ...action);
  await (await scene.serve("store")).call("fail", { reason: "no stock" });
  sandbox.scry("import", "claude-code");
  const page = await openInChromium(scene);

  async function isAccessible(view) {
    await page.loaded();
    await page.preferScheme("dark");
    const dark = await page.violations(["color-contrast"]);
    await page.preferScheme("light");
    assert.deepEqual([...dark, ...(await page.violations())], [], view);
    assert.deepEqual(await page.takeErrors(), [], view);
  }

  async function eachTabIsAccessible(view) {
    await isAccessible(view);
    for (const tab of await page.texts(OTHER_TABS)) {
      await page.click(OTHER_TABS, tab);
      await isAccessible(`${view}, ${tab}`);
    }
  }

  for (const title of SCREENS) {
    await t.test(`${title} and its tabs open, and are accessible`, async () => {
      await page.goTo(title);
      await eachTabIsAccessible(title);
    });
  }

  await t.test("so are a call, the palette and the editor of arguments", async () => {
    await page.goTo("Traffic");
    await page.click(".call-row", /no stock/);
    await eachTabIsAccessible("a call");
    await page.gone(".pane", () => page.type(Key.ESCAPE));

    await page.shortcut("k");
    await page.find(".palette input:focus");
    await isAccessible("the palette");
    await page.gone(".palette", () => page.type(Key.ESCAPE));

    await page.goTo("Servers");
    await page.click(".server-list .pick-row", "everything");
    await page.click('[role="tab"]', "Workbench");
    await page.type("s");
    await page.click(".item-list .pick-row", "get-annotated");
    await isAccessible("a tool's form");
    await page.click('.call-views [role="radio"]', "JSON");
    await page.click(".json-editor .cm-content");
    await page.shortcut("a");
    await page.type('{"messageType": "');
    await page.find(".cm-completionLabel", /success/);
    await isAccessible("the JSON editor");
  });

  await t.test("and so are a new rule with its preview, and the live servers", async () => {
    await page.goTo("Rules");
    await page.click("button", "Duplicate");
    await page.find(".model-text-added", "Try another size.");
    await isAccessible("a new rule");
    await page.goTo("Servers");
    await page.click(".live-total");
    await page.find(".live-table", /store/);
    await isAccessible("the live servers");
  });

  await t.test("a move is played, and the game can be left", async () => {
    await page.goTo("Game");
    await page.click("button", "Start");
    await atTurn(page, 1);
    await page.click(OPTIONS);
    await atTurn(page, 2);
    await isAccessible("a game");
    await page.goTo("Traffic");
    await page.find(".call-row", /selectAction/);
  });
});
