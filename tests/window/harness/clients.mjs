import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { binary } from "./sandbox.mjs";

const require = createRequire(import.meta.url);

/** The config entry of a reference server: "everything" or "filesystem". */
export function referenceServer(name, ...args) {
  const script = require.resolve(`@modelcontextprotocol/server-${name}/dist/index.js`);
  return { command: process.execPath, args: [script, ...args] };
}

/** Starts an entry with the official SDK client, as an MCP client in the project would. */
export async function connect(sandbox, { command, args }, { name = "test-client", capabilities = {} } = {}) {
  const client = new Client({ name, version: "1.0.0" }, { capabilities });
  const options = { command, args, cwd: sandbox.project, env: sandbox.env, stderr: "ignore" };
  await client.connect(new StdioClientTransport({ ...options, maxBufferSize: 2 ** 26 }));
  return client;
}

/** Starts a server as the project's `.mcp.json` says now. */
export function connectFromConfig(sandbox, server) {
  const config = JSON.parse(readFileSync(join(sandbox.project, ".mcp.json"), "utf8"));
  return connect(sandbox, config.mcpServers[server]);
}

/** An entry that runs `entry` behind the relay, for tests that are not about wrapping. */
export function relayed(name, entry) {
  return { command: binary("scry"), args: ["relay", "--name", name, "--", entry.command, ...entry.args] };
}

/** The config entry of `scripted-server.mjs`. */
export const scriptedServer = { command: process.execPath, args: [require.resolve("./scripted-server.mjs")] };
