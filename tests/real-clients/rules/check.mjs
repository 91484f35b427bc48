// check.mjs INSTALLS RUNS NAME: runs one client under rules and keep-alive. scripts/check-clients calls it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CLIENTS } from "../clients.mjs";
import { converse, readLines, write } from "../run.mjs";
import { commandsIn } from "../sandbox.mjs";
import { PROMPTS, SERVER } from "../scenario.mjs";
import { startModel } from "./model.mjs";
import { partsFor, rulesFor } from "./scenario.mjs";

const [installs, runs, name] = process.argv.slice(2);
const folder = join(runs, `${name}-rules`);
const [home, wire] = [join(folder, "home"), join(folder, "wire.jsonl")];
const { scry, json } = commandsIn(home, join(home, "shop"));

const [code, source] = [
  join(home, "shop/src/server.mjs"),
  readFileSync(join(import.meta.dirname, "server.mjs"), "utf8"),
];
write(code, source);
for (const rule of rulesFor(dirname(code))) scry("rules", "add", "--server", SERVER, ...rule);

async function editCode() {
  write(code, source.replace("EDITION = 1", "EDITION = 2"));
  await sleep(2000);
}

const seen = {};
const parts = partsFor({ scry, editCode }, seen);
const model = await startModel(CLIENTS[name], join(folder, "requests.jsonl"), parts);
const server = [process.execPath, code, wire];
const version = await converse(
  { name, installed: join(installs, name), folder, scry },
  { url: model.url, server, own: server, prompts: PROMPTS.slice(0, 1) },
).finally(model.stop);
if (model.failures.length) throw model.failures[0];
assert.deepEqual([...model.finished].sort(), Object.keys(parts).sort());

const tools = (calls) => calls.map(({ tool }) => tool);
const forServer = model.calls.filter(({ tool }) => tool !== "scry_read_more");
assert.deepEqual(tools(readLines(wire)), tools(forServer), "the server got each call once");

scry("import", name);
const stored = json("calls", "method:tools/call").sort(
  (a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt),
);
const facts = (calls) => calls.map(({ tool, agent }) => `${agent} ${tool}`);
assert.deepEqual(facts(stored), facts(model.calls), "the store has each call once, with its agent");
const marks = stored
  .filter((call) => call.resultChanges?.length)
  .map((call) => [call.tool, call.resultChanges]);
assert.deepEqual(marks, [], "the client passed on all that it got");
const causes = json("connections").flatMap((run) => run.restartCause ?? []);
assert.deepEqual(causes.sort(), ["crash", "crash", "files", "request"], "no restart was needless");
console.log(
  `${CLIENTS[name].package} ${version} under rules: ${stored.length} calls, ${JSON.stringify(seen)}`,
);
