// Renews docs/images from the real app: npm run screenshots --workspace tests
import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { atTurn, OPTIONS } from "../window/harness/game.mjs";
import { createSandbox } from "../window/harness/sandbox.mjs";
import { runCommand } from "../window/harness/scene.mjs";
import { Key, openWindow } from "../window/harness/window.mjs";
import { furnish, work, writeHistory } from "./project.mjs";

// Paths show in the pictures, so the sandbox has a short one. It must not exist yet.
const root = join(tmpdir(), "demo");
mkdirSync(root);
const sandbox = createSandbox({ folder: root });
furnish(sandbox);
writeHistory(sandbox);
let window;

async function shoot(name) {
  await window.driver.actions().move({ x: 80, y: 600 }).perform();
  await sleep(1500);
  await window.screenshot(fileURLToPath(new URL(`../../docs/images/${name}.png`, import.meta.url)));
}

try {
  window = await openWindow(sandbox);
  await window.driver.manage().window().setRect({ width: 1360, height: 860 });
  await runCommand(window, "Dark theme");
  await window.find("button", "Wrap 3 servers");
  await shoot("setup");
  await window.click("button", "Wrap 3 servers");
  await window.click("button", "Open Traffic");

  for (let round = 0; round < 9; round++) await work(sandbox, round);
  await runCommand(window, "All time");
  await window.click(".call-row", /quote_shipping/);
  await window.find(".footer-state", "No server running");
  await shoot("traffic");

  await window.goTo("Overview");
  await window.find(".advice-rule", "Cap it");
  await shoot("overview");

  await window.goTo("Playbook");
  await window.find("button", "Accept");
  await shoot("playbook");

  sandbox.scry("rules", "add", "--server", "shop", "--tool", "read_log", "--cap", "4k");
  for (const round of [9, 13, 15]) await work(sandbox, round);
  await window.goTo("Rules");
  await window.click(".pick-row", /Cap at 4,000/);
  await window.find(".rule-lead", "It helps");
  await shoot("rules");

  await window.goTo("Servers");
  await window.click(".server-list .pick-row", "shop");
  await window.click(".empty-state button", "Start shop");
  await window.click(".item-list .pick-row", "search_products");
  await window.click("textarea[name=query]");
  await window.type("green");
  await window.shortcut(Key.ENTER);
  await window.find(".workbench-result .cm-content");
  await shoot("servers");

  sandbox.scry("import", "claude-code");
  await window.goTo("Agents");
  await window.type("/", "client:claude-code", Key.ENTER);
  await window.find("main", /3 of \d+ turns|3 turns/);
  await window.click(".turn-row", "Shipping quotes");
  await shoot("agents");

  await window.goTo("Game");
  await window.click(".lobby button", /^(Start|Begin|Play)/);
  for (const turn of [1, 2]) {
    await atTurn(window, turn);
    await window.click(OPTIONS);
  }
  await atTurn(window, 3);
  await shoot("game");
} finally {
  await window?.quit();
  // The relays of the workbench and the game would make the data directory again as they end.
  await sleep(4000);
  await sandbox.remove();
}
