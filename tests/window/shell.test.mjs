import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { connect, relayed, scriptedServer } from "./harness/clients.mjs";
import { eventually } from "./harness/eventually.mjs";
import { ARGUMENTS, COUNT, createScene, openSettings, runCommand, TOOLS } from "./harness/scene.mjs";
import { SCREENS } from "./harness/screens.mjs";

const background = (window) =>
  window.evaluate(() => getComputedStyle(document.querySelector("main")).backgroundColor);

test("the first run opens Setup, and an empty Traffic leads back to it", async (t) => {
  const window = await createScene(t).launch([]);
  await window.onScreen("Setup");
  await window.shortcut("2");
  await window.find(".empty-state", "Nothing is wrapped yet");
  await window.click("button", "Open Setup");
  await window.onScreen("Setup");
});

test("the palette goes to screens, changes the range, and searches calls", async (t) => {
  const { serve, launch } = createScene(t);
  const { call } = await serve("shop");
  await call("say", { words: "quokka" });
  await call("fail", { reason: "no stock" });
  const window = await launch();

  await runCommand(window, "last 7");
  await window.shows(".range-menu", ["Last 7 days"]);
  await runCommand(window, "settings");
  await window.onScreen("Settings");
  await runCommand(window, "failed");
  await window.shows(TOOLS, ["fail"]);
  await runCommand(window, "quokka");
  await window.shows(ARGUMENTS, ['words: "quokka"']);
  await runCommand(window, "filter the calls");
  await window.find(".filter-bar input:focus");
});

test("the footer lists the keys that work now", async (t) => {
  const { serve, launch } = createScene(t);
  await serve("shop");
  const window = await launch();
  await window.find(".footer-keys span", "J K Move");
  assert.ok(!(await window.texts(".footer-keys span")).includes("Esc Close"));
  await window.click(".call-row", /initialize/);
  await window.find(".footer-keys span", "Esc Close");
});

test("the project switcher shows one project's calls or all", async (t) => {
  const { sandbox, own, serve, launch } = createScene(t);
  await serve("here");
  const project = join(sandbox.home, "blog");
  mkdirSync(project);
  own(await connect({ ...sandbox, project }, relayed("there", scriptedServer)));
  const window = await launch();
  await window.shows(".call-row .cell-server", ["here"]);

  await window.click(".project-switcher");
  await window.click('[role="menuitemradio"]', "blog ~/blog");
  await window.shows(".call-row .cell-server", ["there"]);
  await runCommand(window, "all projects");
  await window.shows(COUNT, ["2 calls"]);
});

test("the chosen theme is applied, and is there at the next start", async (t) => {
  const { launch } = createScene(t);
  const window = await launch();
  await window.goTo("Settings");
  await window.click('[role="radio"]', "Light");
  await eventually(async () => assert.equal(await background(window), "rgb(255, 255, 255)"));
  await window.click('[role="radio"]', "Dark");
  await eventually(async () => assert.equal(await background(window), "rgb(20, 21, 23)"));

  await window.close();
  assert.equal(await background(await launch()), "rgb(20, 21, 23)");
});

test("a redaction rule is tried, saved and applied to the next call; a bad pattern is refused", async (t) => {
  const { sandbox, serve, launch } = createScene(t);
  const { call } = await serve("shop");
  const window = await launch();
  await openSettings(window, "Redaction");
  await window.find(".redaction output", /"password": "\[REDACTED\]".*ACME-204817/);

  await window.click('textarea[name="patterns"]');
  await window.type("ACME-[0-9");
  await window.find(".redaction-problem", /ACME-\[0-9/);
  await window.find("button:disabled", "Save rules");
  await window.type("]+");
  await window.find(".redaction output", /"order": "\[REDACTED\]"/);
  const file = join(sandbox.data, "settings.json");
  writeFileSync(file, JSON.stringify({ redaction: { keys: ["by_hand"], patterns: ["MINE-1"] }, future: 1 }));
  await window.click("button", "Save rules");
  await window.shows(".toast", ["Saved the redaction rules"]);
  const { redaction, future } = JSON.parse(readFileSync(file, "utf8"));
  assert.deepEqual([redaction.keys, redaction.patterns, future], [["by_hand"], ["ACME-[0-9]+", "MINE-1"], 1]);

  await call("say", { words: "order ACME-77" });
  await window.goTo("Traffic");
  await window.find(ARGUMENTS, 'words: "order [REDACTED]"');
});

test("no screen makes the page itself scroll, in the smallest window", async (t) => {
  const { serve, launch } = createScene(t);
  await (await serve("shop")).call("say", { words: "hello" });
  const window = await launch();
  await window.driver.manage().window().setRect({ width: 1024, height: 700 });
  const pageSize = () => [document.documentElement.scrollWidth, document.documentElement.scrollHeight];
  for (const title of SCREENS) {
    await window.goTo(title);

    await eventually(async () => assert.deepEqual(await window.evaluate(pageSize), [1024, 700], title));
  }
});
