import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { connect, referenceServer, relayed } from "../window/harness/clients.mjs";
import { eventually } from "../window/harness/eventually.mjs";
import { assertNotStored } from "../window/harness/stored.mjs";
import { askingServer, isAlive, modernServer, openProject, shopServer } from "./shop.mjs";

const TEA = ["--args", '{"item":"tea"}'];

test("a legacy server's tool is called through the relay and recorded as Scry's own", async (t) => {
  const { run, json } = openProject(t, { everything: referenceServer("everything") });
  const sum = await run(["call", "get-sum", "--args", '{"a":2,"b":3}', "--server", "everything"]);
  assert.deepEqual([sum.code, sum.stdout], [0, "The sum of 2 and 3 is 5.\n"]);
  const [call] = await json("calls", "tool:get-sum");
  assert.deepEqual([call.server, call.client, call.agent, call.status], ["everything", "scry", "scry", "ok"]);
  const [{ protocolVersion, diagnosis }, ...others] = await json("connections");
  assert.deepEqual([protocolVersion, diagnosis, others], ["2025-11-25", null, []]);
  assert.match((await run(["connections", "--server", "every"])).stdout, /No connections of `every`/);
});

test("a modern server is discovered, and can be made to speak the legacy era", async (t) => {
  const { json } = openProject(t, { deployer: modernServer });
  for (const era of ["auto", "legacy"]) {
    const tools = await json("tools", "--era", era, "--server", "deployer");
    assert.deepEqual(
      tools.map(({ name }) => name),
      ["deploy"],
    );
  }
  const runs = await json("connections");
  assert.deepEqual(
    runs.map((run) => [run.protocolVersion, run.diagnosis]),
    [
      ["2025-11-25", null],
      ["2026-07-28", null],
    ],
  );
});

test("results and errors are printed as the server sent them", async (t) => {
  const { run } = openProject(t, { shop: shopServer() });
  const ledger = await run(["call", "ledger", "--json", "--server", "shop"]);
  assert.match(ledger.stdout, /"structuredContent":\{"id":9007199254740993\},"vendorField":1/);
  const unknown = await run(["call", "refund", "--json", "--server", "shop"]);
  const { status, error } = JSON.parse(unknown.stdout);
  assert.deepEqual([unknown.code, status, error], [1, "rpc_error", { code: -32601, message: "unknown" }]);
});

test("a tool's own failure exits 1, and roots reach the server", async (t) => {
  const { run, sandbox } = openProject(t, { files: referenceServer("filesystem", ".") });
  const root = join(sandbox.project, "my notes");
  mkdirSync(root);
  const args = ["--args", '{"path":"missing.txt"}', "--root", "my notes", "--server", "files"];
  const { code, stdout } = await run(["call", "read_text_file", "--json", ...args]);
  assert.deepEqual([code, JSON.parse(stdout).status], [1, "tool_error"]);
  const [asked] = JSON.parse(sandbox.scry("calls", "method:roots/list", "--json"));
  const { result } = JSON.parse(sandbox.scry("show", `${asked.id}`, "--json"));
  assert.deepEqual(result.roots, [{ uri: `file://${root.replace(" ", "%20")}`, name: "my notes" }]);
});

test("every page of tools is listed, and pages without end are an error", async (t) => {
  const { run, json } = openProject(t, {
    shop: shopServer(),
    single: shopServer("one-page"),
    endless: shopServer("pages-forever"),
  });
  const tools = await json("tools", "--server", "shop");
  assert.deepEqual(
    tools.map(({ name }) => name),
    ["ledger", "order", "price", "wait"],
  );
  const single = await run(["tools", "--json", "--server", "single"]);
  assert.deepEqual([single.code, JSON.parse(single.stdout).length], [0, 2]);
  const endless = await run(["tools", "--server", "endless"]);
  assert.deepEqual([endless.code, endless.stdout.match(/ledger/g).length], [1, 1]);
  assert.match(endless.stderr, /pages never end/);
});

test("a server that dies of the discovery probe is started again the old way", async (t) => {
  const { json } = openProject(t, { shop: shopServer("dies-on-probe") });
  assert.equal((await json("call", "price", ...TEA, "--server", "shop")).status, "ok");
});

test("a server that ignores the end of its input is still ended", async (t) => {
  const { run, logged } = openProject(t, { shop: shopServer("stays") });
  assert.equal((await run(["tools", "--server", "shop"])).code, 0);
  await eventually(() => assert.equal(isAlive(logged("starts")[0].pid), false));
});

test("a local entry wins over the project's, and a wrapped one is recorded once", async (t) => {
  const { sandbox, run, json, logged } = openProject(t, { shop: { command: "not-this-one" } });
  const { command, args } = shopServer();
  const mcpServers = { shop: relayed("shop", { command, args: [...args, "local"] }) };
  writeFileSync(
    join(sandbox.home, ".claude.json"),
    JSON.stringify({ projects: { [sandbox.project]: { mcpServers } } }),
  );
  await run(["tools", "--server", "shop"]);
  assert.deepEqual(
    logged("starts").map(({ args }) => args),
    [["local"]],
  );
  assert.equal((await json("connections")).length, 1);
});

test("an unset variable starts nothing, and a set one reaches the server but not the store", async (t) => {
  const { command, args } = shopServer();
  // biome-ignore lint/suspicious/noTemplateCurlyInString: these are a config's placeholders.
  const shop = { command, args: [...args, "${TILL}", "${REGION:-eu}"] };
  const { sandbox, run, json, logged } = openProject(t, { shop });
  const refused = await run(["tools", "--server", "shop"]);
  assert.deepEqual([refused.code, logged("starts")], [2, []]);
  assert.match(refused.stderr, /needs a value for TILL\./);

  await run(["tools", "--server", "shop"], { TILL: "opensesame" });
  assert.deepEqual(logged("starts")[0].args, ["opensesame", "eu"]);
  assert.deepEqual((await json("connections"))[0].command.slice(2), ["[REDACTED]", "eu"]);
  assertNotStored(sandbox, "opensesame");
});

test("secrets in an answer are masked unless they are asked for", async (t) => {
  const { run } = openProject(t, { shop: shopServer() });
  assert.match((await run(["call", "price", ...TEA, "--server", "shop"])).stdout, /"api_key":"\[REDACTED\]"/);
  assert.match(
    (await run(["call", "price", ...TEA, "--reveal", "--server", "shop"])).stdout,
    /"api_key":"k\d+"/,
  );
});

test("a recorded client's handshake is borrowed, but not its name", async (t) => {
  const { sandbox, json } = openProject(t, { shop: shopServer() });
  const capabilities = { sampling: {}, experimental: { colour: {} } };
  await (await connect(sandbox, relayed("shop", shopServer()), { name: "editor", capabilities })).close();
  await json(
    "call",
    "price",
    ...TEA,
    "--meta",
    '{"trace":"t1"}',
    "--handshake",
    "editor",
    "--server",
    "shop",
  );
  const [opening] = await json("calls", "method:initialize");
  const sent = (await json("show", opening.id)).arguments;
  assert.deepEqual([sent.capabilities, sent.clientInfo.name, opening.agent], [capabilities, "scry", "scry"]);
  const [call] = await json("calls", "tool:price");
  assert.equal(JSON.parse((await json("show", call.id)).frames[0].text).params._meta.trace, "t1");
});

test("an unknown name is refused with the names that there are", async (t) => {
  const { run } = openProject(t, { shop: shopServer() });
  const unknown = await run(["tools", "--server", "shoq"]);
  assert.equal(unknown.code, 2);
  assert.match(unknown.stderr, /There are: shop/);
});

test("a server that ignores the discovery probe is reached within a short timeout", async (t) => {
  const { run } = openProject(t, { shop: shopServer("ignores-probe") });
  assert.equal((await run(["tools", "--timeout", "4", "--server", "shop"])).code, 0);
});

test("a call to a server that does not start still prints JSON", async (t) => {
  const { json } = openProject(t, {});
  const { status, message } = await json("call", "price", "--", "no-such-shop");
  assert.equal(status, "lost");
  assert.match(message, /`no-such-shop` was not found/);
});

test("a modern server gets its roots in a round of input", async (t) => {
  const { run } = openProject(t, { asker: askingServer });
  const { stdout } = await run(["call", "roots", "--root", "file:///shop", "--server", "asker"]);
  assert.deepEqual(JSON.parse(stdout), { roots: [{ uri: "file:///shop" }] });
});
