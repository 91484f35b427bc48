import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually } from "./harness/eventually.mjs";
import { answer, createScene, openSettings, select, TOOLS } from "./harness/scene.mjs";

test("calls are pinned, pruned and deleted from the window and the command line", async (t) => {
  const { sandbox, serve, launch } = createScene(t);
  const [shop, mail] = [await serve("shop"), await serve("mail")];
  await shop.call("order");
  await shop.call("say", { words: "hello" });
  await mail.call("lines", { count: 1 });
  const stored = () => JSON.parse(sandbox.scry("calls", "--json")).map((call) => call.tool ?? call.method);
  const window = await launch();

  await window.click(".call-row .cell-tool code", "order");
  await window.click('[aria-label^="Pin the call"]');
  await window.find('.call-row [aria-label="Pinned"]');
  await window.click(".call-row .cell-tool code", "say");
  await window.find(".pane-title h2", "say");
  await window.click('[aria-label="More actions"]');
  await window.click('[role="menuitem"]', "Delete");
  await answer(window, "Delete");
  await window.shows(TOOLS, ["lines", "order", "initialize", "initialize"]);

  await openSettings(window, "Storage");
  await window.find("[aria-label=Retention]", /defaults are any age and 5 GB\..* 1 pinned call\./);
  await select(window, "[name=days]", "30 days");
  await window.click("button", "Apply");
  const settings = () => JSON.parse(readFileSync(join(sandbox.data, "settings.json"), "utf8"));
  await eventually(() => assert.deepEqual(settings().retention, { days: 30, megabytes: 5000 }));

  await select(window, "[name=server]", "mail");
  await window.click("button", "Delete its traces");
  await answer(window, "Delete");
  await eventually(() => assert.deepEqual(stored(), ["order", "initialize"]));

  assert.throws(() => sandbox.scry("prune", "--older-than", "30"), /give a span with its unit/);
  assert.equal(sandbox.scry("prune", "--older-than", "0s", "--dry-run"), "Would delete 1 call.\n");
  assert.match(sandbox.scry("prune", "--older-than", "0s"), /^Deleted 1 call and freed/);
  assert.deepEqual(stored(), ["order"]);
  assert.throws(() => sandbox.scry("delete", "--all"), /deletes 1 call for good.*--yes/);
  sandbox.scry("delete", "--all", "--yes");
  assert.deepEqual(stored(), []);
});
