// What the official SDKs really send, through the relay and into the store.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { CreateMessageRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { connect, referenceServer, relayed } from "../window/harness/clients.mjs";
import { createSandbox } from "../window/harness/sandbox.mjs";

const modernServer = {
  command: process.execPath,
  args: [fileURLToPath(new URL("modern-server.mjs", import.meta.url))],
};

function open(t) {
  const sandbox = createSandbox();
  t.after(sandbox.remove);
  return { sandbox, read: (...args) => JSON.parse(sandbox.scry(...args.map(String), "--json")) };
}

async function connectInAnyEra(sandbox, entry) {
  const options = { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: "auto" } };
  const client = new Client({ name: "any-era", version: "1.0.0" }, options);
  client.setRequestHandler("elicitation/create", async () => ({ action: "accept", content: { sure: true } }));
  await client.connect(new StdioClientTransport({ ...entry, env: sandbox.env, stderr: "ignore" }));
  return client;
}

test("in the modern era, input rounds are one call and a subscription is no failure", async (t) => {
  const { sandbox, read } = open(t);
  const client = await connectInAnyEra(sandbox, relayed("deployer", modernServer));
  await client.listen({ toolsListChanged: true });
  await client.callTool({ name: "deploy", arguments: {} });
  await client.close();

  const [deploy, ...others] = read("calls", "tool:deploy");
  assert.deepEqual([deploy.status, deploy.rounds, deploy.client, others], ["ok", 2, "any-era", []]);
  assert.equal(read("show", deploy.id).result.content[0].text, "deployed");
  assert.equal(read("calls", "method:subscriptions/listen")[0].status, "closed");
  assert.deepEqual(read("calls", "status:error,pending"), []);
  assert.equal(read("connections")[0].protocolVersion, "2026-07-28");
});

test("a legacy server's refusal of the discovery probe is no failure", async (t) => {
  const { sandbox, read } = open(t);
  const client = await connectInAnyEra(sandbox, relayed("everything", referenceServer("everything")));
  await client.close();

  assert.equal(read("calls", "method:server/discover")[0].status, "closed");
  assert.deepEqual(read("calls", "status:error"), []);
  assert.equal(read("connections")[0].protocolVersion, "2025-11-25");
});

test("a task, a cancelled call and the server's own request are one call each", async (t) => {
  const { sandbox, read } = open(t);
  const entry = relayed("everything", referenceServer("everything"));
  const client = await connect(sandbox, entry, { capabilities: { sampling: {} } });
  client.setRequestHandler(CreateMessageRequestSchema, async () => {
    return { model: "none", role: "assistant", content: { type: "text", text: "sampled" } };
  });
  await client.listTools();
  await client.callTool({ name: "trigger-sampling-request", arguments: { prompt: "hi", maxTokens: 7 } });

  const cancel = new AbortController();
  const slow = { name: "trigger-long-running-operation", arguments: { duration: 2, steps: 4 } };
  await assert.rejects(
    client.callTool(slow, undefined, { signal: cancel.signal, onprogress: () => cancel.abort() }),
  );

  const research = { name: "simulate-research-query", arguments: { topic: "otters" } };
  for await (const step of client.experimental.tasks.callToolStream(research))
    assert.notEqual(step.type, "error");
  await client.close();

  const calls = read("calls", "-method:initialize,tools/list").reverse();
  assert.deepEqual(
    calls.map((call) => [call.tool ?? call.method, call.status]),
    [
      ["trigger-sampling-request", "ok"],
      ["sampling/createMessage", "ok"],
      ["trigger-long-running-operation", "cancelled"],
      ["simulate-research-query", "ok"],
    ],
  );
  assert.equal(read("show", calls[1].id).arguments.maxTokens, 7);
  assert.match(read("show", calls[3].id).result.content[0].text, /otters/);
});
