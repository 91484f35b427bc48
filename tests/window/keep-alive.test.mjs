import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { scriptedServer } from "./harness/clients.mjs";
import { createScene } from "./harness/scene.mjs";

const SOUND = `import "${pathToFileURL(scriptedServer.args[0])}";`;
const LATEST = ".connection-list .pick-row:first-child";

test("a kept-alive server that is given up moves no chart, says why, and is back when its file is mended", async (t) => {
  const { sandbox, serve, launch } = createScene(t);
  const file = join(sandbox.project, "server.mjs");
  writeFileSync(file, SOUND);
  sandbox.scry("rules", "add", "--server", "shop", "--keep-alive", "--watch", file);
  const { call } = await serve("shop", { command: process.execPath, args: [file] });
  await call("say", { words: "before" });
  const window = await launch();
  await window.goTo("Overview");
  await window.find(".advice-none");
  const chart = await window.find('[aria-label="Calls over time"]');
  const { y } = await chart.getRect();

  writeFileSync(file, 'throw new Error("no database");');
  await window.find(".attention-new", "New: Server crashed · shop");
  assert.equal((await chart.getRect()).y, y);

  await window.goTo("Servers");
  // Until then the banner above the tabs changes with each attempt.
  await window.find(".live-bar", "Down for its clients");
  await window.click('[role="tab"]', "Connections");
  await window.find(".banner", /no database.*Keep-alive gave up after 6 failures in a row/);

  await window.gone(".server-detail .banner", () => writeFileSync(file, SOUND));
  await window.find(LATEST, /after files changed Running/);
  await window.find(".live-bar", "1 client");
  assert.equal((await call("say", { words: "after" })).content[0].text, "after");
});
