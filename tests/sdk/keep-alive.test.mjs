// The official SDKs' clients across their servers' crashes and restarts.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import {
  CreateMessageRequestSchema,
  ResourceUpdatedNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { connect, referenceServer, relayed } from "../window/harness/clients.mjs";
import { eventually } from "../window/harness/eventually.mjs";
import { createSandbox } from "../window/harness/sandbox.mjs";

const script = fileURLToPath(new URL("lasting-server.mjs", import.meta.url));

for (const [version, mode] of [
  ["2025-11-25", "legacy"],
  ["2026-07-28", { pin: "2026-07-28" }],
]) {
  test(`a ${version} client goes on across a crash and a change of code`, async (t) => {
    const sandbox = createSandbox();
    const client = new Client({ name: "lasting", version: "1.0.0" }, { versionNegotiation: { mode } });
    t.after(() => client.close().then(sandbox.remove));
    const file = join(sandbox.project, "tool.txt");
    writeFileSync(file, "old");
    const [errors, changes] = [[], []];
    client.onerror = (error) => errors.push(error.message);
    client.setNotificationHandler("notifications/tools/list_changed", (change) => changes.push(change));
    const entry = relayed("lasting", { command: process.execPath, args: [script, file] });
    await client.connect(new StdioClientTransport({ ...entry, env: sandbox.env, stderr: "ignore" }));
    if (mode !== "legacy") await client.listen({ toolsListChanged: true });
    const call = (name) => client.callTool({ name, arguments: {} });
    const heard = (count) => eventually(() => assert.equal(changes.length, count));
    await call("old");

    sandbox.scry("rules", "add", "--server", "lasting", "--keep-alive", "--watch", file);
    await assert.rejects(call("crash"), /exited with code 3/);
    assert.equal((await call("old")).content[0].text, "old");
    await heard(1);

    writeFileSync(file, "new");
    await heard(2);
    assert.equal((await client.listTools()).tools[0].name, "new");
    // The new server's own notification arrives too.
    await call("grow");
    await heard(3);
    await client.close();

    assert.deepEqual(errors, []);
    const runs = JSON.parse(sandbox.scry("connections", "--json")).slice(0, 3);
    assert.deepEqual(
      runs.map((run) => [run.state, run.restartCause, run.protocolVersion]),
      [
        ["stopped", "files", version],
        ["restarted", "crash", version],
        ["crashed", null, version],
      ],
    );
  });
}

test("the reference server keeps its subscription, and can still ask the client", async (t) => {
  const sandbox = createSandbox();
  sandbox.scry("rules", "add", "--server", "everything", "--keep-alive");
  const entry = relayed("everything", referenceServer("everything"));
  const client = await connect(sandbox, entry, { capabilities: { sampling: {} } });
  t.after(() => client.close().then(sandbox.remove));
  const [errors, updated, asked] = [[], [], []];
  client.onerror = (error) => errors.push(error.message);
  client.setNotificationHandler(ResourceUpdatedNotificationSchema, ({ params }) => updated.push(params.uri));
  client.setRequestHandler(CreateMessageRequestSchema, (_, { signal }) => {
    const answer = { model: "none", role: "assistant", content: { type: "text", text: "sampled" } };
    return asked.push(signal) === 1 ? new Promise(() => {}) : answer;
  });
  const sample = () => client.callTool({ name: "trigger-sampling-request", arguments: { prompt: "hi" } });
  const [{ uri }] = (await client.listResources()).resources;
  await client.subscribeResource({ uri });
  const lost = assert.rejects(sample(), /was restarted/);
  await eventually(() => assert.equal(asked.length, 1));

  sandbox.scry("restart", "everything");
  await lost;
  assert.match((await sample()).content[0].text, /sampled/);
  await client.callTool({ name: "toggle-subscriber-updates", arguments: {} });
  await eventually(() => assert.equal(updated[0], uri));
  await client.callTool({ name: "toggle-subscriber-updates", arguments: {} });
  assert.deepEqual(errors, []);
});
