import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { connect, relayed } from "../window/harness/clients.mjs";
import { modernServer, openProject, shopServer } from "./shop.mjs";

/** Has the official client make these calls to the shop, and returns the project with their ids. */
async function record(t, ...calls) {
  const project = openProject(t, { shop: shopServer() });
  const client = await connect(project.sandbox, relayed("shop", shopServer()));
  for (const [name, args] of calls) await client.callTool({ name, arguments: args });
  await client.close();
  const ids = (await project.json("calls", "method:tools/call")).map(({ id }) => id).reverse();
  return { ...project, ids };
}

const verdicts = ({ stdout }) => JSON.parse(stdout).map(({ verdict }) => verdict);

test("an unchanged server passes though its secrets differ, and a changed one shows where", async (t) => {
  const { run, write, ids } = await record(t, ["price", { item: "tea" }]);
  const same = await run(["replay", ids[0]]);
  assert.deepEqual([same.code, same.stdout.split(/\s+/)[0]], [0, "same"]);

  write("prices.js", "tea = 4");
  const changed = await run(["replay", ids[0]]);
  assert.equal(changed.code, 1);
  assert.deepEqual(changed.stdout.split("\n").slice(1), [
    "  content[0].text.price",
    "    - 3",
    "    + 4",
    "",
  ]);
  assert.equal((await run(["replay", ids[0], "--ignore", "price"])).code, 0);
});

test("a tool that is not read-only is only called with --yes, as it was or edited", async (t) => {
  const { run, logged, ids } = await record(t, ["order", { item: "tea" }]);
  const refused = await run(["replay", ids[0]]);
  assert.deepEqual([refused.code, logged("orders").length], [2, 1]);
  assert.match(refused.stderr, /--yes/);
  await run(["replay", ids[0], "--yes"]);
  await run(["replay", ids[0], "--yes", "--args", '{"item":"mug"}']);
  assert.deepEqual(
    logged("orders").map(({ item }) => item),
    ["tea", "tea", "mug"],
  );
});

test("a mask is never sent", async (t) => {
  const { run, logged, ids } = await record(t, ["order", { item: "tea", card: { password: "hunter2" } }]);
  for (const edit of [[], ["--args", '{"card":{"password":"[REDACTED]"}}']]) {
    const { code, stderr } = await run(["replay", ids[0], "--yes", ...edit]);
    assert.equal(code, 2);
    assert.match(stderr, /secret at `card\.password`/);
  }
  const all = await run(["replay", "--query", "server:shop", "--yes", "--json"]);
  assert.deepEqual([all.code, verdicts(all), logged("orders").length], [2, ["skipped"], 1]);
});

test("a large request is sent again, but never one that was stored cut", async (t) => {
  const { run, logged, ids } = await record(
    t,
    ...[250_000, 4_300_000].map((count) => ["ledger", { item: "tea ".repeat(count) }]),
  );
  assert.equal((await run(["replay", ids[0]])).code, 0);
  const { code, stderr } = await run(["replay", ids[1], "--yes"]);
  assert.deepEqual([code, logged("starts").length], [2, 2]);
  assert.match(stderr, /not stored whole/);
});

test("the recorded command is never run", async (t) => {
  const { run, configure, logged, ids } = await record(t, ["price", { item: "tea" }]);
  configure({});
  const { code, stderr } = await run(["replay", ids[0]]);
  assert.deepEqual([code, logged("starts").length], [2, 1]);
  assert.match(stderr, /never runs a command from a recording/);
});

test("a query is a regression test in which one crash is one failure and replays do not pile up", async (t) => {
  const { run } = await record(t, ...["tea", "mug", "pot"].map((item) => ["price", { item }]));
  const { command, args } = shopServer();
  const replay = ["replay", "--json", "--query", "tool:price", "--", command, ...args];
  const good = await run(replay);
  assert.deepEqual([good.code, verdicts(good)], [0, ["same", "same", "same"]]);
  const bad = await run(replay, { FAULT: "dies-on-mug" });
  assert.deepEqual([bad.code, verdicts(bad)], [1, ["same", "changed", "same"]]);
  assert.equal((await run(["replay", "--query", "tool:none"])).code, 2);
});

test("a replay fails if the server dies after its answer, does not start, or gives no answer again", async (t) => {
  const { run, json, ids } = await record(t, ["price", { item: "tea" }]);
  const { command, args } = shopServer();
  const target = ["--", command, ...args];
  const fails = async (id, FAULT, ...flags) => {
    const replayed = await run(["replay", id, "--json", ...flags, ...target], { FAULT });
    assert.deepEqual([replayed.code, verdicts(replayed)], [1, ["failed"]], FAULT);
  };
  await fails(ids[0], "dies-after-call");
  await fails(ids[0], "crashes");
  await run(["call", "price", "--args", '{"item":"mug"}', ...target], { FAULT: "dies-on-mug" });
  await fails((await json("calls", "tool:price status:lost"))[0].id, "dies-on-mug");
});

test("a query passes only if it compared every call", async (t) => {
  const { run, ids } = await record(t, ["price", { item: "tea" }], ["price", { password: "hunter2" }]);
  const all = await run(["replay", "--json", "--query", "tool:price"]);
  assert.deepEqual([all.code, verdicts(all)], [2, ["skipped", "same"]]);
  assert.equal((await run(["replay", "--query", `tool:price -id:${ids[1]}`])).code, 0);
});

test("a modern call is replayed in the modern era", async (t) => {
  const { run, json } = openProject(t, { deployer: modernServer });
  await run(["call", "deploy", "--server", "deployer"]);
  const [{ id }] = await json("calls", "tool:deploy");
  assert.deepEqual(verdicts(await run(["replay", id, "--yes", "--json"])), ["same"]);
  assert.deepEqual(
    (await json("connections")).map((run) => run.protocolVersion),
    ["2026-07-28", "2026-07-28"],
  );
});

test("a query passes over what a check sent", async (t) => {
  const { run, json } = await record(t, ["price", { item: "tea" }]);
  await run(["check", "--server", "shop"]);
  assert.ok((await json("calls", "method:tools/call")).length > 1);
  const replayed = await run(["replay", "--json", "--yes", "--query", "server:shop"]);
  assert.deepEqual([replayed.code, verdicts(replayed)], [0, ["same"]]);
});

test("a number that would be rounded is never sent", async (t) => {
  const { sandbox, run, json, logged } = openProject(t, { shop: shopServer() });
  const big = '{"id":123456789012345678901234567890}';
  const input = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"order","arguments":${big}}}\n`;
  const { command, args } = relayed("shop", shopServer());
  execFileSync(command, args, { cwd: sandbox.project, env: sandbox.env, input });
  const [{ id }] = await json("calls", "tool:order");
  for (const words of [
    ["replay", id, "--yes"],
    ["call", "order", "--args", big, "--server", "shop"],
  ]) {
    const { code, stderr } = await run(words);
    assert.equal(code, 2);
    assert.match(stderr, /number at `id`/);
  }
  const all = await run(["replay", "--json", "--yes", "--query", "tool:order"]);
  assert.deepEqual([verdicts(all), logged("orders").length], [["skipped"], 1]);
});

test("a build that refuses the recorded era is quoted, with the way out", async (t) => {
  const { run, ids } = await record(t, ["price", { item: "tea" }]);
  const { command, args } = shopServer();
  const { code, stderr } = await run(["replay", ids[0], "--", command, ...args], { FAULT: "refuses" });
  assert.equal(code, 1);
  assert.match(stderr, /-32602: the envelope is missing.*--era auto/s);
});
