import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { createDesk, jsonLines } from "../sharing/desk.mjs";
import { startReceiver } from "../sharing/receiver.mjs";
import { answerDialog } from "./harness/dialog.mjs";
import { eventually } from "./harness/eventually.mjs";
import { filterBy, openSettings, runCommand, TOOLS } from "./harness/scene.mjs";

test("Traffic's filter is exported, and a teammate's capture imported", async (t) => {
  const [desk, teammate] = [createDesk(t), createDesk(t)];
  const theirs = teammate.file("theirs.jsonl");
  await (await teammate.serve("warehouse")).call("order");
  const lastYear = (await teammate.text("export", "tool:order")).replace(
    /(?<="(at|startedAt)":")\d{4}/g,
    "2020",
  );
  const { call } = await desk.serve("shop");
  await call("say", { words: "a teapot" });
  await call("fail", { reason: "sold out" });
  const window = await desk.launch();

  await filterBy(window, "status:error");
  await window.click(".share-menu");
  await window.click(".menu-item", "Export as a capture…");
  await answerDialog(window, "Export calls", desk.file("errors.jsonl"));
  await window.find(".toast", /Exported 1 call to .*errors\.jsonl/);
  const saved = jsonLines(readFileSync(desk.file("errors.jsonl"), "utf8"));
  assert.equal(saved[0].conversation, false);
  assert.deepEqual(
    saved.filter(({ type }) => type === "call").map(({ tool }) => tool),
    ["fail"],
  );

  writeFileSync(theirs, lastYear.slice(0, -10));
  await runCommand(window, "Import a capture");
  await answerDialog(window, "Import a capture", theirs);
  await window.find(".toast", /theirs\.jsonl, line \d+: it is cut off/);

  writeFileSync(theirs, lastYear);
  await runCommand(window, "Import a capture");
  await answerDialog(window, "Import a capture", theirs);
  await window.find(".toast", /Imported 1 call from theirs\.jsonl/);
  await window.shows(TOOLS, ["order"]);
});

test("the collector is set in Settings, which shows how sending goes", async (t) => {
  const [desk, receiver] = [createDesk(t), await startReceiver(t)];
  const window = await desk.launch();
  await openSettings(window, "Collector");
  await window.find(".collector-state", "Off.");
  await window.click("input[name=collector]");
  await window.type(receiver.url);
  await window.click(".collector button", "Add a header");
  await window.click('[aria-label="Header name"]');
  await window.type("X-Key\topensesame");
  await window.goTo("Traffic");
  await openSettings(window, "Collector");
  await window.click(".collector button", "Start sending");
  await window.find(".collector-state", /Nothing sent yet/);
  await window.find(".collector button:disabled", "Save changes");
  await window.find(".collector button:enabled", "Stop sending");
  assert.deepEqual(await window.texts(".collector [role=alert]"), []);

  receiver.answer = () => ({ status: 503 });
  await (await desk.serve("shop")).call("say", { words: "a teapot" });
  await window.find(".collector-state", /2 calls waiting.*answered 503/);
  receiver.answer = () => ({});
  await window.find(".collector-state", /Sent 2 spans, last at [\d:]+\.$/);
  assert.equal(receiver.requests.at(-1).headers["x-key"], "opensesame");

  await window.click(".collector button", "Stop sending");
  await window.find(".collector-state", "Off.");
  assert.equal((await desk.json("collector")).collector, null);
});

test("the collector's form keeps what the command line changed meanwhile, and unknown keys", async (t) => {
  const [desk, receiver] = [createDesk(t), await startReceiver(t)];
  await desk.text("collector", "on", receiver.url, "--payloads");
  const file = desk.file("data/settings.json");
  const stored = () => JSON.parse(readFileSync(file, "utf8")).collector;
  writeFileSync(file, JSON.stringify({ collector: { ...stored(), future: 1 } }));
  const window = await desk.launch();
  await openSettings(window, "Collector");
  await window.click(".collector button", "Add a header");
  await window.click('[aria-label="Header name"]');
  await window.type("X-Mine\tone");
  await desk.text("collector", "on", receiver.url, "--header", "X-Theirs=two");
  await window.click(".collector button", "Save changes");
  await window.find(".collector button:disabled", "Save changes");
  await eventually(() => {
    const { headers, payloads, future } = stored();
    assert.deepEqual([headers.sort(), payloads, future], [["X-Mine", "X-Theirs"], false, 1]);
  });
});
