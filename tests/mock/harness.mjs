import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldStdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as OldHttp } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { binary } from "../window/harness/sandbox.mjs";

export const pathOf = (name) => fileURLToPath(new URL(name, import.meta.url));
export const nodeServer = (name) => ({ command: process.execPath, args: [pathOf(name)] });
export const mockOf = (...args) => ({ command: binary("scry"), args: ["mock", ...args] });

const SDKS = {
  "1.x": [OldClient, OldStdio, OldHttp, {}],
  "2.x legacy": [Client, StdioClientTransport, StreamableHTTPClientTransport, { mode: "legacy" }],
  "2.x modern": [
    Client,
    StdioClientTransport,
    StreamableHTTPClientTransport,
    { mode: { pin: "2026-07-28" } },
  ],
};
export const SDK_NAMES = Object.keys(SDKS);

/** `server` is a config entry or a URL. What the SDK complains of is in the client's `errors`. */
export async function connect(desk, sdk, server, capabilities = {}) {
  const [Kind, Stdio, Http, versionNegotiation] = SDKS[sdk];
  const client = desk.own(
    new Kind({ name: "test-client", version: "1.0.0" }, { versionNegotiation, capabilities }),
  );
  const errors = [];
  client.onerror = (error) => errors.push(error.message);
  const options = { ...server, env: desk.sandbox.env, stderr: "ignore" };
  await client.connect(server instanceof URL ? new Http(server) : new Stdio(options));
  return Object.assign(client, { errors });
}

/** Starts the mock on a free port, and gives the URL that it prints. */
export async function listen(desk, ...args) {
  const options = { env: desk.sandbox.env, stdio: ["ignore", "pipe", "ignore"] };
  const child = spawn(binary("scry"), ["mock", ...args, "--http"], options);
  const ended = once(child, "close");
  desk.own({ close: () => child.kill() && ended });
  for await (const line of createInterface({ input: child.stdout })) return new URL(line);
  throw new Error("the mock ended");
}

/** Sends `[method, params as JSON text]` requests or whole lines over stdio, and gives the lines that come back. */
export function ask(desk, args, requests) {
  const line = (request, id) =>
    Array.isArray(request)
      ? `{"jsonrpc":"2.0","id":${id},"method":"${request[0]}","params":${request[1] ?? "{}"}}`
      : request;
  const options = { env: desk.sandbox.env, input: requests.map(line).join("\n"), encoding: "utf8" };
  const { stdout, stderr, status } = spawnSync(binary("scry"), ["mock", ...args], options);
  const lines = stdout.split("\n").slice(0, -1);
  return { lines, replies: lines.map((text) => JSON.parse(text)), stderr, status };
}

export const tool = (name, args = "{}") => ["tools/call", `{"name":"${name}","arguments":${args}}`];
export const says = (text) => `"result":{"content":[{"type":"text","text":"${text}"}]}`;

/** Writes a capture of `{request, answer, …}` calls, each with its line in the file. `answer` is a member as JSON text. */
export function writeCapture(desk, calls) {
  const at = (second) => new Date(1.8e12 + second * 1000).toISOString();
  const lines = [{ type: "capture", version: 1 }];
  for (const [id, call] of calls.entries()) {
    const { request, answer, cut, server = "shop", connection = server, status = "ok" } = call;
    const facts = { server, transport: "stdio", startedAt: at(id) };
    if (!lines.some(({ key }) => key === connection)) {
      lines.push({ type: "connection", key: connection, ...facts, command: [], state: "stopped" });
    }
    const sent = { connection, direction: "client_to_server" };
    const counts = {
      requestBytes: 1,
      rounds: 1,
      progressUpdates: 0,
      fingerprint: "0",
      preview: "",
      argumentTypes: {},
    };
    call.line = lines.push({
      type: "call",
      id,
      ...facts,
      ...sent,
      ...counts,
      source: "wire",
      method: request[0],
      status,
    });
    const frame = { type: "frame", id, call: id, at: at(id), size: 1, ...sent };
    lines.push({
      ...frame,
      role: "request",
      text: `{"jsonrpc":"2.0","id":7,"method":"${request[0]}","params":${request[1]}}`,
    });
    const back = { direction: "server_to_client", role: "response", cut };
    for (const progress of call.progress ?? []) {
      const report = {
        jsonrpc: "2.0",
        method: "notifications/progress",
        params: { progressToken: 7, progress },
      };
      lines.push({ ...frame, ...back, role: "progress", text: JSON.stringify(report) });
    }
    if (answer) lines.push({ ...frame, ...back, text: `{"jsonrpc":"2.0","id":7,${answer}}` });
  }
  const file = desk.file("written.jsonl");
  writeFileSync(file, [...lines, { type: "end" }].map((line) => `${JSON.stringify(line)}\n`).join(""));
  return file;
}
