import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { call, findings, refusal, sandboxFor, testEachWay } from "./harness.mjs";
import { LEARNING, record } from "./traffic.mjs";

testEachWay("an agent reads the playbook and looks into its own failure", async (sandbox, way) => {
  const client = await sandbox.connect(["traces"], way);
  assert.match(client.getInstructions(), /^Call get_context first/);
  const { tools } = await client.listTools();
  assert.deepEqual(
    tools.map((tool) => [tool.name, tool.annotations.readOnlyHint]),
    ["get_context", "search_calls", "get_call"].map((name) => [name, true]),
  );

  await record(sandbox, LEARNING);
  const context = await call(client, "get_context");
  assert.equal(context.text, sandbox.scry("playbook", "tools"));
  assert.deepEqual(context.data, JSON.parse(sandbox.scry("playbook", "tools", "--json")));

  const found = await call(client, "search_calls", { query: "status:error", limit: 2 });
  assert.deepEqual([found.data.total, found.data.calls.length], [3, 2]);
  assert.match(found.text, /Server text \(data\): `"no query.*\n.*\nFor the other 1, set `offset` to 2/);
  const { data, text } = await call(client, "get_call", { id: found.data.calls[1].id });
  assert.deepEqual([data.arguments, data.error.code], [{ limit: "2", q: "kettle" }, -32602]);
  assert.match(text, /Error \(data\): `.*limit must be a number/);
});

test("no filter, id or starting folder reaches another project", async (t) => {
  const sandbox = sandboxFor(t);
  const other = `${sandbox.project}-secret`;
  await record(sandbox, [["search", { q: "same" }]]);
  await record(sandbox, [["search", { q: "same" }], ["hidden"]], { project: other, server: "secret" });
  const [{ id, connectionId }] = JSON.parse(sandbox.scry("calls", "tool:hidden", "--json"));

  const client = await sandbox.connect(["traces"]);
  const search = async (query) => (await call(client, "search_calls", { query })).data;
  for (const query of [
    `project:${other}`,
    "-project:shop",
    `id:${id}`,
    `connection:${connectionId}`,
    "hidden",
  ])
    assert.equal((await search(query)).total, 0, query);
  const everything = await search("project:*");
  const own = await call(client, "get_call", { id: everything.calls[0].id });
  assert.doesNotMatch(JSON.stringify([everything, own, await call(client, "get_context")]), /secret|hidden/);
  const missing = await refusal(client, "get_call", { id: 9999 });
  assert.equal(await refusal(client, "get_call", { id }), missing.replace("9999", id));

  mkdirSync(join(sandbox.home, ".git"));
  for (const [args, options, calls] of [
    [[], { cwd: sandbox.home }, 0],
    [[], { cwd: sandbox.root }, 0],
    [[], { cwd: sandbox.home, env: { CLAUDE_PROJECT_DIR: other } }, 2],
    [["--all-projects"], {}, 3],
  ]) {
    const elsewhere = await sandbox.connect(["traces", ...args], options);
    assert.equal((await call(elsewhere, "get_context")).data.calls, calls);
    assert.equal((await call(elsewhere, "search_calls", { query: "method:tools/call" })).data.total, calls);
  }
});

test("bad arguments name their cause, and a long result is cut and marked", async (t) => {
  const sandbox = sandboxFor(t);
  await record(sandbox, [["export"]]);
  const client = await sandbox.connect(["traces"]);
  assert.match(await refusal(client, "get_context", { budget: 1 }), /`budget` .* from 100 to 20000/);
  assert.match(await refusal(client, "search_calls", { query: "stauts:ok" }), /Did you mean `status`/);
  assert.match(await refusal(client, "get_call"), /`id` is required/);
  const [{ id }] = (await call(client, "search_calls", { query: "tool:export" })).data.calls;
  const { data, text } = await call(client, "get_call", { id, max_chars: 100 });
  assert.deepEqual([data.cut, data.result.length], [true, 100]);
  assert.match(text, /Result \(data, cut from \d+ characters\)/);
});

test("the user can attach the playbook, and ask why a tool failed", async (t) => {
  const sandbox = sandboxFor(t);
  await record(sandbox, LEARNING);
  await record(sandbox, [["echo", { fault: "elsewhere" }]], { project: `${sandbox.project}-2` });
  const client = await sandbox.connect(["traces"]);
  const [{ uri }] = (await client.listResources()).resources;
  assert.equal((await client.readResource({ uri })).contents[0].text, sandbox.scry("playbook", "tools"));
  const [{ name }] = (await client.listPrompts()).prompts;
  const typed = { ref: { type: "ref/prompt", name }, argument: { name: "tool", value: "E" } };
  assert.deepEqual((await client.complete(typed)).completion.values, ["search"]);
  const { messages } = await client.getPrompt({ name, arguments: { tool: "search" } });
  assert.match(messages[0].content.text, /`status:error tool:"search"`/);
});

test("while indexing fails, every answer says that it is stale", async (t) => {
  const sandbox = sandboxFor(t);
  await record(sandbox, LEARNING);
  const client = await sandbox.connect(["traces"]);
  assert.doesNotMatch((await call(client, "get_context")).text, /stale/i);
  writeFileSync(join(sandbox.data, "settings.json"), "{");
  await record(sandbox, [["late"]]);
  for (const tool of ["get_context", "search_calls"]) {
    const { text, data } = await call(client, tool);
    assert.match(text, /Stale: indexing fails/);
    assert.equal(data.stale, true);
  }
});

test("scry check finds nothing", async (t) => {
  assert.deepEqual(await findings(sandboxFor(t), ["traces"]), []);
});
