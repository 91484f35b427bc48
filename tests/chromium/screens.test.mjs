// On Windows the app's web view is Chromium.
import assert from "node:assert/strict";
import { test } from "node:test";
import { referenceServer } from "../window/harness/clients.mjs";
import { atTurn, OPTIONS } from "../window/harness/game.mjs";
import { createScene } from "../window/harness/scene.mjs";
import { openInChromium } from "./browser.mjs";

const SCREENS = ["Overview", "Traffic", "Agents", "Servers", "Playbook", "Game", "Setup", "Settings"];

test("in Chromium every screen opens and is accessible, and a move can be played", async (t) => {
  const scene = createScene(t);
  const { call } = await scene.serve("shop");
  await call("say", { words: "hello" });
  await call("fail", { reason: "no stock" });
  await (await scene.serve("everything", referenceServer("everything"))).call("echo", { message: "hi" });
  scene.sandbox.scry("index");
  const page = await openInChromium(scene);

  const found = [];
  async function check(view) {
    await page.loaded();
    await page.preferScheme("light");
    const light = await page.violations();
    await page.preferScheme("dark");
    const dark = await page.violations(["color-contrast"]);
    found.push(...[...light, ...dark].map((violation) => `${view}: ${violation}`));
  }

  for (const title of SCREENS) {
    await page.goTo(title);
    await check(title);
  }
  await page.goTo("Traffic");
  await page.click(".call-row", /fail/);
  await check("a call");

  await page.goTo("Game");
  await page.click("button", "Start");
  await atTurn(page, 1);
  await page.click(OPTIONS);
  await atTurn(page, 2);
  await check("a game");
  await page.goTo("Traffic");
  await page.find(".call-row", /selectAction/);

  assert.deepEqual(found, []);
});
