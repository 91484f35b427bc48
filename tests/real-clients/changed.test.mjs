// Results that a client changed: finding, counting, sharing, masking and erasing them.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { playHistory, playWire } from "./recording.mjs";
import { write } from "./run.mjs";
import { sandbox } from "./sandbox.mjs";

function played(t, name, edit) {
  const box = sandbox(t);
  playWire(name, box.data, edit);
  playHistory(name, box.home, edit);
  box.json("import", name);
  return box;
}

const tools = (calls) => calls.map(({ tool }) => tool).sort();
const shown = ({ json }, tool) => json("show", String(json("calls", `tool:${tool}`)[0].id));
const stored = ({ data }) =>
  readdirSync(data)
    .filter((file) => file.startsWith("traces.db"))
    .map((file) => readFileSync(join(data, file), "latin1"))
    .join("");

test("changed results are filtered, counted and shown", (t) => {
  const box = played(t, "codex");
  const { json, scry } = box;
  assert.deepEqual(tools(json("calls", "changed:any")), ["orders", "stock"]);
  assert.deepEqual(tools(json("calls", "changed:cut,images")), ["orders"]);
  assert.deepEqual(tools(json("calls", "changed:none")), ["letter", "photo", "refund", "stock_json"]);

  const rows = json("analytics", "mcp-changed-results", "--days", "0");
  const counts = rows.map(({ tool, changed, compared, cut, text }) => [tool, changed, compared, cut, text]);
  assert.deepEqual(counts, [
    ["orders", 1, 1, 1, 0],
    ["stock", 1, 1, 0, 1],
  ]);
  assert.deepEqual(tools(json("calls", rows[0].query)), ["orders"]);

  assert.match(scry("calls", "tool:orders"), /ok \(changed: cut\)/);
  const { id, frames } = shown(box, "stock");
  assert.match(scry("show", String(id)), /text left out[\s\S]*What the model got\n\{"shelves"/);
  assert.deepEqual(
    frames.map(({ role }) => role),
    ["request", "response"],
  );
});

test("a client's own notice marks a call that only its history tells of", (t) => {
  const { home, json } = sandbox(t);
  playHistory("gemini", home);
  json("import", "gemini");
  assert.deepEqual(tools(json("calls", "changed:file")), ["orders"]);
  assert.deepEqual(json("calls", "changed:none"), []);
});

test("an image that the history lacks is a change", (t) => {
  const box = played(t, "opencode", (text) => text.replace('"attachments"', '"other"'));
  assert.deepEqual(shown(box, "photo").resultChanges, ["images"]);
});

test("a capture carries what the model got, and forgetting erases it", (t) => {
  const [box, other] = [played(t, "claude-code"), sandbox(t)];
  const file = join(box.home, "calls.jsonl");
  box.scry("export", "tool:stock", "--output", file);
  other.scry("import", "capture", file);
  const [here, there] = [shown(box, "stock"), shown(other, "stock")];
  assert.deepEqual([there.resultChanges, there.received], [["text"], here.received]);

  const tokens = () => shown(box, "orders").resultTokens;
  assert.ok(tokens() < 1000, "the model read only a preview");
  box.scry("import", "claude-code", "--forget");
  assert.ok(tokens() > 10_000);
  assert.deepEqual(box.json("calls", "changed:any,none"), []);
  assert.equal(shown(box, "stock").received, null);
});

test("a secret is masked on both sides, is no change, and goes with its call", (t) => {
  const withSecret = (text) => text.replace(/counted(\\*": ?\\*")on Monday/g, "password$1hush-hush");
  const box = played(t, "claude-code", withSecret);
  assert.deepEqual(shown(box, "stock_json").resultChanges, []);
  assert.match(shown(box, "stock").received.text, /"password":"\[REDACTED\]"/);
  assert.ok(!stored(box).includes("hush-hush"));

  write(join(box.data, "settings.json"), { redaction: { patterns: ["kettle"] } });
  const { id, received } = shown(box, "stock");
  assert.doesNotMatch(received.text, /kettle/);
  box.scry("delete", String(id), "--yes");
  assert.deepEqual(tools(box.json("calls", "changed:any")), ["orders"]);
});
