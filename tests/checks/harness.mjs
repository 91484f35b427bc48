import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { binary, createSandbox } from "../window/harness/sandbox.mjs";

const META = "io.modelcontextprotocol/";

/** The command of server.mjs, with a fault or without. */
export const subject = (fault = "none") => [
  process.execPath,
  fileURLToPath(new URL("server.mjs", import.meta.url)),
  fault,
];

export function sandboxFor(t) {
  const sandbox = createSandbox();
  t.after(() => sandbox.remove());
  return sandbox;
}

/** Runs `scry`, whatever its exit code. */
export function scry(sandbox, args, env = {}) {
  const options = { cwd: sandbox.project, env: { ...sandbox.env, ...env }, maxBuffer: 2 ** 28 };
  return new Promise((resolve) =>
    execFile(binary("scry"), args, options, (error, stdout, stderr) =>
      resolve({
        code: error?.code ?? 0,
        stdout,
        stderr,
        json: () => JSON.parse(stdout || assert.fail(stderr)),
      }),
    ),
  );
}

export const rulesOf = (report) => [...new Set(report.findings.map((finding) => finding.rule))].sort();

/** A bare client of a server behind the relay, which sends exactly what the test says. */
export function talkTo(sandbox, name, command, { modern = false, client = "test-client", env } = {}) {
  const options = {
    cwd: sandbox.project,
    env: { ...sandbox.env, ...env },
    stdio: ["pipe", "pipe", "ignore"],
  };
  const relay = spawn(binary("scry"), ["relay", "--name", name, "--", ...command], options);
  const ended = once(relay, "close");
  const waiting = new Map();
  createInterface({ input: relay.stdout }).on("line", (sent) => {
    // This takes off a byte order mark too.
    const line = sent.trim();
    for (const message of /^[[{]/.test(line) ? [JSON.parse(line)].flat() : []) {
      const id = message.method ? message.params?._meta?.[`${META}subscriptionId`] : message.id;
      waiting.get(id)?.(message.result);
    }
  });
  const clientInfo = { name: client, version: "1" };
  const meta = {
    [`${META}protocolVersion`]: "2026-07-28",
    [`${META}clientCapabilities`]: {},
    [`${META}clientInfo`]: clientInfo,
  };
  const send = (...messages) =>
    relay.stdin.write(
      messages.map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join(""),
    );
  const ask = (method, params = {}, id = waiting.size + 1) =>
    new Promise((resolve) => {
      waiting.set(id, resolve);
      send({ id, method, params: modern ? { ...params, _meta: { ...meta, ...params._meta } } : params });
    });
  return {
    send,
    ask,
    /** Asks under the id of the last request. */
    askAgain: (method) => ask(method, {}, waiting.size),
    call: (name, args) =>
      ask("tools/call", { name, arguments: args, _meta: { progressToken: waiting.size } }),
    async open() {
      if (modern) return ask("server/discover");
      await ask("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
      send({ method: "notifications/initialized" });
    },
    /** Pages through a list, but not for ever. */
    async list(method) {
      let cursor;
      for (let pages = 0; pages < 200 && (pages === 0 || cursor !== undefined); pages++) {
        cursor = (await ask(method, { cursor }))?.nextCursor;
      }
    },
    async close() {
      relay.stdin.end();
      await ended;
    },
  };
}

/** Opens a connection, lists the tools, does `work` and closes it. */
export async function session(sandbox, name, command, work = () => {}, options = {}) {
  const client = talkTo(sandbox, name, command, options);
  await client.open();
  await client.list("tools/list");
  await work(client);
  await client.close();
}

/** The command of a server that lists these tools, one a page, and answers each call with its `result` argument. */
export function offering(tools, instructions) {
  const script = fileURLToPath(new URL("offering.mjs", import.meta.url));
  return [process.execPath, script, JSON.stringify({ tools, instructions })];
}
