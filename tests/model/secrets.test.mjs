import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bendable } from "../remote/bendable.mjs";
import { setBrowser } from "../remote/harness.mjs";
import { call, eventually, refusal } from "../serve/harness.mjs";
import { filesWith } from "../window/harness/stored.mjs";
import { APIS, startProvider } from "./provider.mjs";
import { changingServer, KEY, openAgent, tellingServer } from "./shop.mjs";

/** Once all is indexed, no file of the data directory holds any of them. */
const assertNotKept = (sandbox, secrets) =>
  eventually(() => {
    sandbox.scry("index");
    assert.deepEqual(filesWith(sandbox, ...secrets), []);
  });

for (const api of APIS) {
  test(`${api}: a refused key is named by its variable, and never quoted`, async (t) => {
    const env = { MODEL_KEY: "wrong-and-shapeless" };
    const { client, sandbox } = await openAgent(t, api, [], { args: [], env });
    const said = await refusal(client, "query", { prompt: "Hi" });
    assert.match(said, /refused the key in MODEL_KEY \(401: Incorrect key: \[REDACTED\]\)/);
    await assertNotKept(sandbox, [env.MODEL_KEY]);
    const unset = await sandbox.connect(["agent"]);
    assert.match(await refusal(unset, "query", { prompt: "Hi" }), /no key for http:.*Set MODEL_KEY/);
  });

  test(`${api}: a key reaches no other endpoint, by option, redirect or proxy`, async (t) => {
    const other = await startProvider(api, () => ({ text: "Hi." }));
    t.after(other.close);
    const location = `${other.endpoint}/${api === "openai" ? "chat/completions" : "messages"}`;
    const usual = { ANTHROPIC_API_KEY: "for-anthropic-only", OPENAI_API_KEY: "for-openai-only" };
    const env = { MODEL_KEY: KEY, HTTP_PROXY: new URL(other.endpoint).origin, ...usual };
    const { client, sandbox } = await openAgent(t, api, [{ status: 307, headers: { location } }], {
      args: [],
      env,
    });
    assert.match(await refusal(client, "query", { prompt: "Hi" }), /redirects to another address/);
    assert.deepEqual(other.requests, []);

    const args = ["agent", "--api", other.api, "--endpoint", other.endpoint, "--model", "m"];
    await call(await sandbox.connect(args, { env }), "query", { prompt: "Hi" });
    const [{ headers }] = other.requests;
    assert.deepEqual([headers.authorization, headers["x-api-key"]], [undefined, undefined]);
  });
}

test("a server gets a model's key only if its own entry sets it", async (t) => {
  const servers = { telling: tellingServer({ OPENAI_API_KEY: "the-entry's-own" }) };
  const env = { COPY: `Bearer ${KEY}`, ANTHROPIC_API_KEY: "inherited", OTHER: "kept" };
  const script = [{ calls: [["variables"]] }, { text: "Done." }];
  const { client, requests } = await openAgent(t, "openai", script, {
    servers,
    env,
    args: ["--server", "telling", "--allow", "variables"],
  });
  await call(client, "query", { prompt: "Tell" });
  const names = ["MODEL_KEY", "COPY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OTHER"];
  assert.deepEqual(
    names.filter((name) => requests[1].results[0].split(" ").includes(name)),
    ["OPENAI_API_KEY", "OTHER"],
  );
});

test("the model gets none of a server's secrets, wherever the server repeats them", async (t) => {
  const secrets = ["from-a-variable", "from-an-address", "from-a-flag", "from-a-users-rule"];
  const env = { DB_PASSWORD: secrets[0], DB: `postgres://ada:${secrets[1]}@db/shop`, DOOR: secrets[3] };
  const servers = { leaky: changingServer({ ...env, SAYS: secrets.join(" and ") }, "--token", secrets[2]) };
  const looks = ["text", "structured", "tool_error", "rpc_error", 7].map((as) => ["look", { as }]);
  const script = [{ calls: looks }, { calls: [["wipe", { with: "[REDACTED]" }]] }, { text: "Done." }];
  const options = { servers, args: ["--server", "leaky", "--allow-writes"] };
  const { client, sandbox, requests, logged } = await openAgent(t, "openai", script, options);
  const file = join(sandbox.data, "settings.json");
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file)), redaction: { keys: ["door"] } }));
  const { text } = await call(client, "query", { prompt: "Look", responseFormat: "json" });

  assert.doesNotMatch(JSON.stringify(requests.map(({ body }) => body)) + text, /from-an?-/);
  const { system, body, results } = requests[2];
  const masked = Array(4).fill("[REDACTED]").join(" and ");
  for (const said of [system, body.tools[0].function.description, ...results.slice(0, 4)]) {
    assert.ok(said.includes(masked), said);
  }
  assert.match(results[5], /could overwrite the real value/);
  assert.ok(!logged("calls").includes("wipe"));
});

test("the model gets neither a remote server's key nor the token of its sign-in", async (t) => {
  const far = await bendable(t, ({ on, access }) => {
    on["/mcp"] = ({ method, headers, body }, response) => {
      const token = headers.authorization?.replace("Bearer ", "");
      if (method !== "POST" || !access.has(token)) return;
      if (body.id === undefined) return response.sendStatus(202);
      const serverInfo = { name: "far", version: "1" };
      const instructions = `You have ${token} and ${headers["x-api-key"]} for ${headers["x-sets"]}.`;
      const result = { protocolVersion: "2025-06-18", capabilities: {}, serverInfo, instructions };
      const answer =
        body.method === "initialize" ? { result } : { error: { code: -32601, message: "unknown" } };
      return response.json({ jsonrpc: "2.0", id: body.id, ...answer });
    };
  });
  const headers = { "X-Api-Key": "of-no-known-shape", "X-Sets": "repositories" };
  const options = { servers: { far: { type: "http", url: far.url, headers } }, args: ["--server", "far"] };
  const { sandbox, connect, requests } = await openAgent(t, "openai", [{ text: "Hi." }], options);
  setBrowser(sandbox);
  await call(await connect(), "query", { prompt: "Hi" });
  assert.match(requests[0].system, /You have \[REDACTED\] and \[REDACTED\] for repositories\./);
});

test("secrets in a prompt, a thought, a call and an answer reach neither database", async (t) => {
  const secrets = [KEY, "plain-words-of-the-server", `ghp_${"a1B2".repeat(9)}`];
  const words = secrets.join(" and ");
  const servers = { telling: tellingServer({ DB_PASSWORD: secrets[1] }) };
  const script = [
    { thinking: words, calls: [["none", { words, password: "hunter2hunter2" }]] },
    { text: words },
  ];
  const options = { servers, args: ["--server", "telling"] };
  const { client, sandbox, json, requests } = await openAgent(t, "anthropic", script, options);
  await call(client, "query", { prompt: words });
  assert.ok(!requests[0].prompts[0].includes(KEY));
  await assertNotKept(sandbox, [...secrets, "hunter2hunter2"]);
  const [{ prompt, content }] = await json("turns");
  assert.deepEqual([prompt, content], Array(2).fill("[REDACTED] and [REDACTED] and [REDACTED]"));
});
