// Caps on the reference server's structured results, read by the official clients, which validate them.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { connect, referenceServer, relayed } from "../window/harness/clients.mjs";
import { createSandbox } from "../window/harness/sandbox.mjs";

const TEXT = Array.from({ length: 100 }, (_, number) => `Row ${number}: thé "and" 茶\n`).join("");

async function connectNewer(sandbox, entry) {
  const client = new Client({ name: "newer", version: "1.0.0" });
  await client.connect(new StdioClientTransport({ ...entry, env: sandbox.env, stderr: "ignore" }));
  return client;
}

async function partsOf(client, name, input) {
  const { content, _meta } = await client.callTool({ name, arguments: input });
  const more = _meta?.["scry/more"];
  const text = (more ? content.slice(0, -1) : content).map((block) => block.text).join("");
  return [text, ...(more ? await partsOf(client, more.tool, more.arguments) : [])];
}

test("a cap reaches a client that has listed nothing, and breaks none that holds a schema", async (t) => {
  const sandbox = createSandbox();
  const path = join(sandbox.project, "rows.txt");
  writeFileSync(path, TEXT);
  const entry = relayed("files", referenceServer("filesystem", sandbox.project));
  const clients = await Promise.all([connect, connectNewer, connect].map((open) => open(sandbox, entry)));
  t.after(() => Promise.all(clients.map((client) => client.close())).then(sandbox.remove));
  const read = (client) => partsOf(client, "read_text_file", { path });
  const isCapped = (parts) => parts.length > 2 && parts.join("") === TEXT;
  const [older, newer, listed] = clients;
  await listed.listTools();

  sandbox.scry("rules", "add", "--server", "files", "--cap", "300");
  assert.ok(isCapped(await read(older)) && isCapped(await read(newer)));
  assert.deepEqual(await read(listed), [TEXT]);
  for (const client of clients) {
    await client.listTools();
    assert.ok(isCapped(await read(client)));
  }
});
