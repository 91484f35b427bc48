import assert from "node:assert/strict";
import { test } from "node:test";
import { call, eventually, findings, refusal, sandboxFor, WAYS } from "../serve/harness.mjs";
import { furnish, isAlive, shopServer } from "../workbench/shop.mjs";
import { KEY, openAgent } from "./shop.mjs";

const echo = ({ prompts }) => ({ text: `Heard ${prompts.join(", ")}` });

for (const way of WAYS) {
  test(`a conversation continues by its id in another process (${way.transport}, ${way.era})`, async (t) => {
    const { client, connect, requests } = await openAgent(t, "openai", echo, { way, args: [] });
    const { text } = await call(client, "query", { prompt: "one" });
    const [, sessionId] = /^Heard one\n\n---\nSession ID: (\S+)\nTokens - Input: 100, Output: 10$/.exec(text);
    const next = await call(await connect(), "query", { prompt: "two", sessionId, responseFormat: "json" });
    assert.deepEqual(JSON.parse(next.text), next.data);
    assert.deepEqual(
      [next.data.content, next.data.session],
      ["Heard one, two", { sessionId, messageCount: 4 }],
    );
    assert.equal(requests[1].body.messages[1].content, "Heard one");
    assert.match((await call(client, "query", { prompt: "three", sessionId: "" })).text, /^Heard three\n/);
  });
}

test("a bad query is refused with the way forward, and the model is not asked", async (t) => {
  const { client, requests } = await openAgent(t, "openai", echo, { args: [] });
  for (const [query, pattern] of [
    [{}, /`prompt` is required/],
    [{ prompt: " \n" }, /prompt is empty/],
    [{ prompt: "a", responseFormat: "xml" }, /`responseFormat` must be .*"json"/],
    [{ prompt: "a", sessionId: "' OR 1 --" }, /no conversation with that sessionId\. Leave it out/],
  ]) {
    assert.match(await refusal(client, "query", query), pattern);
  }
  assert.deepEqual(requests, []);
});

test("the model gets only the tools that were named, and its servers end with the client", async (t) => {
  const script = [{ calls: [["order", { item: "tea" }]] }, { text: "No." }, { text: "No." }];
  const args = ["--server", "shop", "--tool", "shop/price", "--tool", "order", "--read-only"];
  const { client, requests, logged, sandbox } = await openAgent(t, "openai", script, { args });
  await call(client, "query", { prompt: "Buy" });
  await call(client, "query", { prompt: "Buy" });
  assert.deepEqual(requests[0].tools, ["price"]);
  assert.deepEqual(logged("orders"), []);
  const [{ pid }, ...restarts] = logged("starts");
  assert.deepEqual(restarts, []);
  await client.close();
  await eventually(() => assert.ok(!isAlive(pid)));

  const typo = ["agent", "--server", "shop", "--tool", "prise"];
  const other = await sandbox.connect(typo, { env: { MODEL_KEY: "any" } });
  assert.match(await refusal(other, "query", { prompt: "a" }), /no server has a tool `prise`.*shop\/price/);
});

test("bad options end it at once, and without a model it still passes scry check", async (t) => {
  const sandbox = sandboxFor(t);
  const { run } = furnish(sandbox, { shop: shopServer() });
  for (const [args, pattern, env] of [
    [["--server", "shopp"], /no config defines.*`shopp`.*shop/],
    [["--tool", "price"], /Name one/],
    [["--server", "shop", "--read-only", "--allow", "order"], /cannot be used with/],
    [["--model", "m"], /no model is set up/],
    [["--endpoint", "127.0.0.1:1", "--model", "m"], /must be an http/],
    [[], /nested 3 deep/, { SCRY_QUERY_DEPTH: "3" }],
  ]) {
    const { code, stderr } = await run(["serve", "agent", ...args], env);
    assert.equal(code, 2);
    assert.match(stderr, pattern);
  }
  assert.deepEqual(await findings(sandbox, ["agent", "--server", "shop"]), []);
  assert.match(
    await refusal(await sandbox.connect(["agent"]), "query", { prompt: "a" }),
    /no model is set up/,
  );
});

test("a turn that is killed says so, and forgetting transcripts keeps it", async (t) => {
  const script = [{ text: "Looking.", calls: [["steal"]] }, { hold: new Promise(() => {}) }];
  const { client, requests, json, run } = await openAgent(t, "openai", script, { args: [] });
  const query = client.callTool({ name: "query", arguments: { prompt: "Go" } });
  await eventually(() => assert.equal(requests.length, 2));
  assert.equal((await json("turns"))[0].shortfall, null);
  process.kill(client.transport.pid, "SIGKILL");
  await assert.rejects(query);
  assert.equal((await run(["import", "claude-code", "--forget"])).code, 0);
  const [turn] = await json("turns");
  assert.deepEqual(
    [turn.shortfall, turn.content, turn.metadata.tools.length, turn.usage.apiMessages],
    ["Scry ended before the turn did.", "Looking.", 1, 1],
  );
});

test("it describes its setup, and its prompt completes the servers' names", async (t) => {
  const { client } = await openAgent(t, "openai", [], { args: ["--server", "shop"] });
  const { contents } = await client.readResource({ uri: "scry://agent/setup" });
  const model = { api: "openai", name: "scripted-1", maxTurns: 20 };
  assert.deepEqual(JSON.parse(contents[0].text), {
    agent: "query",
    model,
    servers: ["shop"],
    tools: "all",
    readOnly: false,
    allowed: [],
  });
  const { messages } = await client.getPrompt({
    name: "delegate",
    arguments: { task: "Buy tea", server: "shop" },
  });
  assert.match(messages[0].content.text, /^Call query.*Buy tea\nUse the tools of `shop`/s);
  const ref = { type: "ref/prompt", name: "delegate" };
  assert.deepEqual(
    (await client.complete({ ref, argument: { name: "server", value: "s" } })).completion.values,
    ["shop"],
  );
});

test("a remote server's tools are called too, and a server that cannot start is named", async (t) => {
  const script = [{ calls: [["get_context"]] }, { text: "Done." }];
  const { sandbox, configure, json } = await openAgent(t, "openai", script, { args: [] });
  const { url, token } = await sandbox.listen(["traces"]);
  configure({
    far: { type: "http", url, headers: { Authorization: `Bearer ${token}` } },
    bad: shopServer("crashes"),
  });
  const over = (server) => sandbox.connect(["agent", "--server", server], { env: { MODEL_KEY: KEY } });
  await call(await over("far"), "query", { prompt: "Look" });
  const [{ server, agent, status }] = await json("calls", "tool:get_context");
  assert.deepEqual([server, agent, status], ["far", "query", "ok"]);
  assert.match(
    await refusal(await over("bad"), "query", { prompt: "Look" }),
    /`bad` did not start: it exited/,
  );
});
