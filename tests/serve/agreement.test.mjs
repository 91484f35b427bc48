// The command line and the traces server, asked the same things.
import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scry } from "../checks/harness.mjs";
import { call, sandboxFor } from "./harness.mjs";
import { record } from "./traffic.mjs";

const SEARCH = ["search", { q: "tea" }];
const sum = (rows) => rows.reduce((calls, row) => calls + row.calls, 0);

test("each front end counts the same calls and failures in a project, however it is named", async (t) => {
  const sandbox = sandboxFor(t);
  const [link, twin] = [join(sandbox.root, "link"), join(sandbox.root, "elsewhere", "shop")];
  mkdirSync(join(sandbox.project, ".git"));
  symlinkSync(sandbox.project, link, "junction");
  await record(sandbox, [SEARCH, ["search", { text: "no query" }]]);
  await record(sandbox, [SEARCH], { project: join(sandbox.project, "web"), server: "Store" });
  await record(sandbox, [SEARCH], { client: "scry" });
  await record(sandbox, [SEARCH], { project: twin });
  const json = (...args) => JSON.parse(sandbox.scry(...args, "--json"));

  for (const project of [".", `${link}/`]) {
    const terms = `method:tools/call -client:"scry" project:${JSON.stringify(project)}`;
    const client = await sandbox.connect(["traces", "--project", project]);
    const counts = [
      json("calls", terms).length,
      sum(json("analytics", "mcp-usage", "--project", project)),
      json("playbook", "tools", "--project", project).calls,
      (await call(client, "get_context")).data.calls,
      (await call(client, "search_calls", { query: 'method:tools/call -client:"scry"' })).data.total,
    ];
    assert.deepEqual(counts, [3, 3, 3, 3, 3], project);
    const { tools } = (await call(client, "get_context")).data;
    const failed = [json("calls", `${terms} status:error`).length, ...tools.map((tool) => tool.failed)];
    assert.deepEqual(failed, [1, 1, 0]);
  }
  assert.equal(sum(json("analytics", "mcp-usage", "--server", "Store")), 1);
  assert.equal(json("connections", "--server", "Store").length, 1);
  const { code, stderr } = await scry(sandbox, ["analytics", "mcp-usage", "--project", "shop"]);
  assert.deepEqual([code, stderr.includes("several projects"), stderr.includes(twin)], [2, true, true]);
});

test("a list or a figure that leaves calls out says so on stderr, and a whole one says nothing", async (t) => {
  const sandbox = sandboxFor(t);
  await record(sandbox, [SEARCH, SEARCH]);
  const said = async (...args) => (await scry(sandbox, [...args, "--json"])).stderr;
  assert.equal(await said("analytics", "mcp-usage"), "");
  await record(sandbox, [SEARCH], { client: "scry" });

  assert.match(await said("calls", "tool:search", "--limit", "2"), /2 of 3 calls; `--limit 0`/);
  assert.equal(await said("calls", "tool:search", "--limit", "3"), "");
  assert.match(await said("connections", "--limit", "1"), /only the latest 1 connection;/);
  assert.equal(await said("connections", "--limit", "2"), "");
  assert.match(await said("analytics", "mcp-usage"), /leaves out 1 tool call that Scry made itself/);
});
