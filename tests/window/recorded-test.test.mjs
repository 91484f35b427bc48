import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createDesk } from "../sharing/desk.mjs";
import { scriptedServer } from "./harness/clients.mjs";
import { answerDialog } from "./harness/dialog.mjs";
import { eventually } from "./harness/eventually.mjs";
import { answer, filterBy, runCommand } from "./harness/scene.mjs";

test("calls are saved as a test, which finds a regression, and a call is copied as a bug report", async (t) => {
  const desk = createDesk(t);
  const [file, script] = [desk.file("order.jsonl"), desk.file("shop.mjs")];
  const { call } = await desk.serve("shop");
  await call("say", { words: "a teapot" });
  await call("order");
  writeFileSync(script, readFileSync(scriptedServer.args[0], "utf8").replace('"mug"', '"jug"'));
  const shop = { command: process.execPath, args: [script] };
  writeFileSync(join(desk.sandbox.project, ".mcp.json"), JSON.stringify({ mcpServers: { shop } }));
  const window = await desk.launch();

  await filterBy(window, "tool:order");
  await runCommand(window, "Save as a test");
  await window.click(".dialog button", "Save…");
  await answerDialog(window, "Export calls", file);
  await window.find(".toast", /Saved 1 call and 1 earlier call to/);
  await window.click(".test button:enabled", /^Run/);
  await window.click(".test .banner button:enabled", "Send anyway");
  await window.shows(".test-row .call-status", ["changed", "same"]);
  await window.find(".difference [data-side=removed]", /mug/);
  await window.find(".difference [data-side=added]", /jug/);

  await window.click(".test-results button", "Accept…");
  await answer(window, "Accept");
  await window.find(".toast", "Updated order.jsonl");
  await desk.text("replay", file, "--yes", "--server", "shop");

  await window.click(".call-row");
  await window.click('[aria-label="Copy as bug report"]');
  await window.find(".toast", "Copied the bug report");
  await window.type("/");
  await window.shortcut("v");
  await eventually(async () => {
    const pasted = await window.evaluate(() => document.activeElement.value);
    assert.match(pasted, /`order`.*scry call order/s);
  });
});
